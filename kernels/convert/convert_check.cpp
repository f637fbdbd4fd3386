#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/convert/convert.hpp"

namespace camlane::kernels {
namespace {

std::array<double, 3> luma_weights(Matrix matrix) {
  if (matrix == Matrix::bt601) return {0.299, 0.587, 0.114};
  return matrix == Matrix::bt709 ? std::array{0.2126, 0.7152, 0.0722} : std::array{0.2627, 0.6780, 0.0593};
}

std::array<int, 3> yuv_at(const ImageView& in, int x, int y) {
  const auto& [luma, second, third] = in.planes;
  const std::uint8_t* pair = luma.row(y) + x / 2 * 4;
  switch (in.format.pixel) {
    case PixelFormat::nv12: return {luma.row(y)[x], second.row(y / 2)[x & ~1], second.row(y / 2)[x | 1]};
    case PixelFormat::i420: return {luma.row(y)[x], second.row(y / 2)[x / 2], third.row(y / 2)[x / 2]};
    case PixelFormat::i422: return {luma.row(y)[x], second.row(y)[x / 2], third.row(y)[x / 2]};
    case PixelFormat::i444: return {luma.row(y)[x], second.row(y)[x], third.row(y)[x]};
    case PixelFormat::yuy2: return {pair[x % 2 * 2], pair[1], pair[3]};
    case PixelFormat::uyvy: return {pair[x % 2 * 2 + 1], pair[0], pair[2]};
    default: {
      const auto* chroma = second.row<std::uint16_t>(y / 2);
      return {luma.row<std::uint16_t>(y)[x] / 64, chroma[x & ~1] / 64, chroma[x | 1] / 64};
    }
  }
}

Values rgba_at(const ImageView& in, int x, int y) {
  const PixelFormat pixel = in.format.pixel;
  if (pixel == PixelFormat::rgba) return value_at(in, x, y);
  if (!is_yuv(pixel)) {
    const int bytes = plane_extent(in.format, 0).width / in.width();
    const std::uint8_t* at = in.plane().row(y) + x * bytes;
    if (bytes == 1) return {1.0 * at[0], 1.0 * at[0], 1.0 * at[0], 255};
    const int red = pixel == PixelFormat::rgb ? 0 : 2;
    return {1.0 * at[red], 1.0 * at[1], 1.0 * at[2 - red], 255};
  }
  const auto [code_y, code_u, code_v] = yuv_at(in, x, y);
  const double step = pixel == PixelFormat::p010 ? 4 : 1;
  const bool full = in.format.color.range == Range::full;
  const double luma = full ? code_y / (256 * step - 1) : (code_y - 16 * step) / (219 * step);
  const double chroma_span = full ? 256 * step - 1 : 224 * step;
  const auto [kr, kg, kb] = luma_weights(in.format.color.matrix);
  const double red = luma + 2 * (1 - kr) * (code_v - 128 * step) / chroma_span;
  const double blue = luma + 2 * (1 - kb) * (code_u - 128 * step) / chroma_span;
  return {255 * red, 255 * (luma - kr * red - kb * blue) / kg, 255 * blue, 255};
}

void reference_yuv420(const ImageView& in, const ImageView& out) {
  const std::array<double, 3> k = luma_weights(out.format.color.matrix);
  const bool full = out.format.color.range == Range::full;
  const auto luma = [&](const Values& rgb) { return k[0] * rgb[0] + k[1] * rgb[1] + k[2] * rgb[2]; };
  for (int y = 0; y < out.height(); y += 2) {
    for (int x = 0; x < out.width(); x += 2) {
      Values mean = {};
      for (int i = 0; i < 4; ++i) {
        const Values rgb = value_at(in, x + i % 2, y + i / 2);
        out.plane().row(y + i / 2)[x + i % 2] = to_byte(full ? luma(rgb) : 16 + luma(rgb) * 219 / 255);
        add_scaled(mean, rgb, 0.25);
      }
      const auto chroma = [&](int c) {
        return to_byte(128 + (mean[c] - luma(mean)) / (2 - 2 * k[c]) * (full ? 1 : 224.0 / 255));
      };
      const bool planar = out.format.pixel == PixelFormat::i420;
      out.planes[1].row(y / 2)[planar ? x / 2 : x] = chroma(2);
      out.planes[planar ? 2 : 1].row(y / 2)[planar ? x / 2 : x + 1] = chroma(0);
    }
  }
}

std::string conversion_name(const ImageFormat& in, const ImageFormat& out) {
  return std::string(name_of(in.pixel)) + " to " + std::string(name_of(out.pixel));
}

}  // namespace

Operation rgba_operation(const ImageFormat& in) {
  const ImageFormat out = {PixelFormat::rgba, in.width, in.height};
  return {.stage = "rgba",
          .name = conversion_name(in, out),
          .in = in,
          .out = out,
          .tolerance = is_yuv(in.pixel) ? 1 : 0,
          .settings = {.kind = Operation::Settings::Kind::rgba},
          .run = [](Inputs inputs, const ImageView& output,
                    const Executor& on) { to_rgba(inputs[0], output, on); },
          .reference =
              [](Inputs inputs, const ImageView& output) {
                paint(output, [&](int x, int y) { return rgba_at(inputs[0], x, y); });
              }};
}

Operation yuv420_operation(Size size, PixelFormat pixel, Color color) {
  const ImageFormat in = {PixelFormat::rgba, size.width, size.height};
  const ImageFormat out = {pixel, size.width + size.width % 2, size.height + size.height % 2, color};
  return {.stage = "yuv",
          .name = conversion_name(in, out),
          .in = in,
          .out = out,
          .tolerance = 1,
          .settings = {.kind = Operation::Settings::Kind::yuv420},
          .run = [](Inputs inputs, const ImageView& output,
                    const Executor& on) { to_yuv420(inputs[0], output, on); },
          .reference = [](Inputs inputs, const ImageView& output) { reference_yuv420(inputs[0], output); }};
}

Operation gray_operation(Size size) {
  const auto [in, out] = rgba_and_gray(size);
  const auto reference = [](Inputs inputs, const ImageView& output) {
    paint(output, [&](int x, int y) {
      const Values rgb = value_at(inputs[0], x, y);
      return Values{0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]};
    });
  };
  return {.stage = "gray",
          .name = "gray",
          .in = in,
          .out = out,
          .tolerance = 1,
          .settings = {.kind = Operation::Settings::Kind::gray},
          .run = [](Inputs inputs, const ImageView& output,
                    const Executor& on) { to_gray(inputs[0], output, on); },
          .reference = reference};
}

std::vector<Operation> convert_cases(Size size) {
  std::vector<Operation> cases = {gray_operation(size)};
  for (const Matrix matrix : {Matrix::bt601, Matrix::bt709, Matrix::bt2020}) {
    for (const Range range : {Range::limited, Range::full}) {
      for (int pixel = 0; pixel <= static_cast<int>(PixelFormat::p010); ++pixel)
        cases.push_back(
            rgba_operation({static_cast<PixelFormat>(pixel), size.width, size.height, {matrix, range}}));
      for (const PixelFormat pixel : {PixelFormat::nv12, PixelFormat::i420})
        cases.push_back(yuv420_operation(size, pixel, {matrix, range}));
    }
  }
  return cases;
}

}  // namespace camlane::kernels
