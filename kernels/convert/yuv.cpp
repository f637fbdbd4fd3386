#include "kernels/convert/yuv.hpp"

#include <cmath>

namespace camlane::kernels {
namespace {

struct ColorTerms {
  explicit ColorTerms(Color color)
      : red(std::array{0.299, 0.2126, 0.2627}.at(static_cast<std::size_t>(color.matrix))),
        blue(std::array{0.114, 0.0722, 0.0593}.at(static_cast<std::size_t>(color.matrix))),
        green(1 - red - blue),
        luma_span(color.range == Range::full ? 1 : 219.0 / 255),
        chroma_span(color.range == Range::full ? 1 : 224.0 / 255),
        black(color.range == Range::full ? 0 : 16) {}

  double red, blue, green, luma_span, chroma_span;
  int black;
};

int fixed(double value) { return static_cast<int>(std::lround(value * 65536)); }

}  // namespace

YuvToRgb::YuvToRgb(Color color, int extra_bits) {
  const ColorTerms terms(color);
  const int step = 1 << extra_bits;
  // Limited range scales by shifting; full range stretches to the largest code.
  const double unit = color.range == Range::full ? 255.0 / (256 * step - 1) : 1.0 / step;
  const double chroma = 2 * unit / terms.chroma_span;
  y_gain = fixed(unit / terms.luma_span);
  red_v = fixed(chroma * (1 - terms.red));
  blue_u = fixed(chroma * (1 - terms.blue));
  green_u = fixed(-chroma * (1 - terms.blue) * terms.blue / terms.green);
  green_v = fixed(-chroma * (1 - terms.red) * terms.red / terms.green);
  const int bias = fixed(0.5) - terms.black * step * y_gain;
  red_bias = bias - 128 * step * red_v;
  green_bias = bias - 128 * step * (green_u + green_v);
  blue_bias = bias - 128 * step * blue_u;
}

RgbToYuv::RgbToYuv(Color color) {
  const ColorTerms terms(color);
  const auto row = [](double scale, double red, double green, double blue, double bias) {
    return Row{fixed(scale * red), fixed(scale * green), fixed(scale * blue), fixed(bias)};
  };
  y = row(terms.luma_span, terms.red, terms.green, terms.blue, terms.black + 0.5);
  u = row(terms.chroma_span / (2 - 2 * terms.blue), -terms.red, -terms.green, 1 - terms.blue, 4 * 128.5);
  v = row(terms.chroma_span / (2 - 2 * terms.red), 1 - terms.red, -terms.green, -terms.blue, 4 * 128.5);
}

}  // namespace camlane::kernels
