#include <random>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/remap/remap.hpp"

namespace camlane::kernels {
namespace {

/// Anywhere in the picture, and up to two pixels outside it.
Picture scattered_map(Size in, Size out) {
  std::minstd_rand random(1);
  const auto place = [&](int pixels) {
    return static_cast<int>(random() % (256 * (pixels + 4UL))) - 2 * 256;
  };
  std::vector<MapPoint> map(static_cast<std::size_t>(out.width) * out.height);
  for (MapPoint& point : map) point = {place(in.width), place(in.height)};
  return as_table(map);
}

const MapPoint* points_in(const ImageView& table) { return table.plane().row<MapPoint>(0); }

void reference_remap(Inputs inputs, const ImageView& output) {
  const ImageView& in = inputs[0];
  const auto black_outside = [&](int x, int y) {
    const bool inside = x >= 0 && y >= 0 && x < in.width() && y < in.height();
    return inside ? value_at(in, x, y) : kBlackValues;
  };
  paint(output, [&](int x, int y) {
    const MapPoint point = points_in(inputs[1])[y * output.width() + x];
    return interpolate(point.x / 256.0, point.y / 256.0, black_outside);
  });
}

Operation remap_operation(const ImageFormat& in) {
  const ImageFormat out = {in.pixel, in.width + 3, in.height + 1};
  return {.name = name_for("remap", in),
          .in = in,
          .out = out,
          .tables = {scattered_map(in.size(), out.size())},
          .tolerance = 1,
          .run = [](Inputs inputs, const ImageView& output,
                    const Executor& on) { remap(inputs[0], output, points_in(inputs[1]), on); },
          .reference = reference_remap};
}

}  // namespace

std::vector<Operation> remap_cases(Size size) {
  const auto [rgba, gray] = rgba_and_gray(size);
  return {remap_operation(rgba), remap_operation(gray)};
}

}  // namespace camlane::kernels
