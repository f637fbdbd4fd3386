#include "kernels/check/reference.hpp"

#include <algorithm>
#include <cmath>

namespace camlane::kernels {

std::uint8_t to_byte(double value) {
  return static_cast<std::uint8_t>(std::clamp(std::floor(value + 0.5), 0.0, 255.0));
}

Values value_at(const ImageView& view, int x, int y) {
  const std::uint8_t* pixel = view.plane().row(std::clamp(y, 0, view.height() - 1)) +
                              view.channels() * std::clamp(x, 0, view.width() - 1);
  Values values = {};
  std::copy_n(pixel, view.channels(), values.begin());
  return values;
}

void add_scaled(Values& sum, const Values& values, double weight) {
  for (int c = 0; c < 4; ++c) sum[c] += weight * values[c];
}

Values between(const Values& a, const Values& b, double share) {
  Values sum = {};
  add_scaled(sum, a, 1 - share);
  add_scaled(sum, b, share);
  return sum;
}

Values interpolate(double x, double y, const std::function<Values(int x, int y)>& value) {
  const auto left = static_cast<int>(std::floor(x));
  const auto top = static_cast<int>(std::floor(y));
  const Values upper = between(value(left, top), value(left + 1, top), x - left);
  const Values lower = between(value(left, top + 1), value(left + 1, top + 1), x - left);
  return between(upper, lower, y - top);
}

Values hatch_at(int x, int y) {
  if ((x + y) % 32 < 8) return {150, 110, 20, 255};
  return {34, 34, 38, 255};
}

void paint(const ImageView& out, const std::function<Values(int x, int y)>& value) {
  for (int y = 0; y < out.height(); ++y) {
    for (int x = 0; x < out.width(); ++x) {
      const Values values = value(x, y);
      std::transform(values.begin(), values.begin() + out.channels(), out.plane().row(y) + out.channels() * x,
                     to_byte);
    }
  }
}

std::array<ImageFormat, 2> rgba_and_gray(Size size) {
  return {ImageFormat{PixelFormat::rgba, size.width, size.height},
          ImageFormat{PixelFormat::gray, size.width, size.height}};
}

std::string name_for(const std::string& stage, const ImageFormat& in) {
  return in.pixel == PixelFormat::gray ? stage + " gray" : stage;
}

}  // namespace camlane::kernels
