#include <algorithm>
#include <cmath>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/resize/resize.hpp"

namespace camlane::kernels {
namespace {

Values resized_at(const ImageView& in, Size to, ResizeFilter filter, int x, int y) {
  if (filter == ResizeFilter::nearest)
    return value_at(in, (2 * x + 1) * in.width() / (2 * to.width),
                    (2 * y + 1) * in.height() / (2 * to.height));
  const double step_x = 1.0 * in.width() / to.width;
  const double step_y = 1.0 * in.height() / to.height;
  // Both filters average over a box around the centre: one input pixel wide, or one output pixel.
  const bool area = filter == ResizeFilter::area && step_x >= 1 && step_y >= 1;
  const double width = area ? step_x : 1;
  const double height = area ? step_y : 1;
  const double left = (x + 0.5) * step_x - width / 2;
  const double top = (y + 0.5) * step_y - height / 2;
  const auto share = [](int pixel, double start, double length) {
    return (std::min(pixel + 1.0, start + length) - std::max(1.0 * pixel, start)) / length;
  };
  Values sum = {};
  for (auto row = static_cast<int>(std::floor(top)); row < top + height; ++row) {
    for (auto column = static_cast<int>(std::floor(left)); column < left + width; ++column) {
      add_scaled(sum, value_at(in, column, row), share(column, left, width) * share(row, top, height));
    }
  }
  return sum;
}

}  // namespace

Operation resize_operation(const ImageFormat& in, Size size, ResizeFilter filter) {
  constexpr std::array kFilters = {" linear ", " area ", " nearest "};
  const ImageFormat out = {in.pixel, std::max(size.width, 1), std::max(size.height, 1)};
  const std::string percent = std::to_string(std::lround(100.0 * out.width / in.width)) + "%";
  return {.stage = "resize",
          .name = name_for("resize", in) + kFilters.at(static_cast<std::size_t>(filter)) + percent,
          .in = in,
          .out = out,
          .tolerance = filter == ResizeFilter::nearest ? 0 : 1,
          .settings = {.kind = Operation::Settings::Kind::resize, .filter = filter},
          .run = [=](Inputs inputs, const ImageView& output,
                     const Executor& on) { resize(inputs[0], output, filter, on); },
          .reference =
              [=](Inputs inputs, const ImageView& output) {
                paint(output, [&](int x, int y) { return resized_at(inputs[0], out.size(), filter, x, y); });
              }};
}

std::vector<Operation> resize_cases(Size size) {
  const std::vector<Size> percents = {{50, 50}, {67, 67}, {13, 29}, {100, 41}, {150, 230}, {170, 60}};
  std::vector<Operation> cases;
  for (const ImageFormat& in : rgba_and_gray(size)) {
    for (const ResizeFilter filter : {ResizeFilter::linear, ResizeFilter::area, ResizeFilter::nearest}) {
      for (const Size percent : percents) {
        const Size to = {size.width * percent.width / 100, size.height * percent.height / 100};
        cases.push_back(resize_operation(in, to, filter));
      }
    }
    // Whole ratios have code of their own.
    for (const int ratio : {3, 4}) {
      const Size to = {std::max(size.width / ratio, 1), std::max(size.height / ratio, 1)};
      cases.push_back(
          resize_operation({in.pixel, ratio * to.width, ratio * to.height}, to, ResizeFilter::area));
    }
  }
  return cases;
}

}  // namespace camlane::kernels
