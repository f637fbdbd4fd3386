#include <algorithm>
#include <cmath>

#include "kernels/check/operation.hpp"
#include "kernels/stats/stats.hpp"

namespace camlane::kernels {
namespace {

using Values = std::array<double, 4>;

std::uint8_t to_byte(double value) {
  return static_cast<std::uint8_t>(std::clamp(std::floor(value + 0.5), 0.0, 255.0));
}

/// A grey or RGBA pixel, with the edge repeated outside the picture.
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

int mirrored(int index, int size) {
  while (size > 1 && (index < 0 || index >= size)) index = index < 0 ? -index : 2 * size - 2 - index;
  return index;
}

Values bilateral_at(const ImageView& in, const BilateralParams& params, int x, int y) {
  const int radius = std::max(1, params.diameter / 2);
  const Values centre = value_at(in, x, y);
  Values sum = {};
  double weights = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (!params.is_square() && dx * dx + dy * dy > radius * radius) continue;
      const Values tap = value_at(in, mirrored(x + dx, in.width()), mirrored(y + dy, in.height()));
      const double distance =
          std::abs(tap[0] - centre[0]) + std::abs(tap[1] - centre[1]) + std::abs(tap[2] - centre[2]);
      const double weight = std::exp(-0.5 * ((dx * dx + dy * dy) / std::pow(params.sigma_space, 2) +
                                             std::pow(distance / params.sigma_color, 2)));
      add_scaled(sum, tap, weight);
      weights += weight;
    }
  }
  return {sum[0] / weights, sum[1] / weights, sum[2] / weights, centre[3]};
}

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

Values extreme_at(const ImageView& in, bool lowest, int window, int x, int y) {
  Values extreme = value_at(in, x, y);
  for (int i = 0; i < window * window; ++i) {
    const Values tap = value_at(in, x - window / 2 + i % window, y - window / 2 + i / window);
    for (int c = 0; c < 4; ++c)
      extreme[c] = lowest ? std::min(extreme[c], tap[c]) : std::max(extreme[c], tap[c]);
  }
  return extreme;
}

void reference_stats(const ImageView& in, StatsParts& parts) {
  Stats all;
  for (int i = 0; i < in.width() * in.height(); ++i) {
    const Values rgb = rgba_at(in, i % in.width(), i / in.width());
    for (int c = 0; c < 3; ++c) {
      all.sum[c] += to_byte(rgb[c]);
      all.min[c] = std::min<int>(all.min[c], to_byte(rgb[c]));
      all.max[c] = std::max<int>(all.max[c], to_byte(rgb[c]));
    }
  }
  parts.fill(
      {{}, pack_rgb(all.min[0], all.min[1], all.min[2]), pack_rgb(all.max[0], all.max[1], all.max[2])});
  parts[0].sum = all.sum;
}

Values result_at(const Operation& operation, std::span<const ImageView> inputs, int x, int y) {
  using Kind = Operation::Kind;
  const ImageView& in = inputs[0];
  switch (operation.kind) {
    case Kind::rgba: return rgba_at(in, x, y);
    case Kind::gray:
      return {0.299 * value_at(in, x, y)[0] + 0.587 * value_at(in, x, y)[1] + 0.114 * value_at(in, x, y)[2]};
    case Kind::bilateral: return bilateral_at(in, operation.bilateral, x, y);
    case Kind::crop: return value_at(in, x + operation.offset, y + operation.offset);
    case Kind::resize: return resized_at(in, operation.out.size(), operation.filter, x, y);
    case Kind::erode:
    case Kind::dilate: return extreme_at(in, operation.kind == Kind::erode, operation.window, x, y);
    case Kind::flip:
      if (operation.orientation.mirror_x) x = operation.out.width - 1 - x;
      if (operation.orientation.mirror_y) y = operation.out.height - 1 - y;
      return operation.orientation.transpose ? value_at(in, y, x) : value_at(in, x, y);
    default: {
      Values sum = {};
      for (std::size_t i = 0; i < inputs.size(); ++i)
        add_scaled(sum, value_at(inputs[i], x, y), operation.weights[i]);
      return {sum[0], sum[1], sum[2], 255};
    }
  }
}

}  // namespace

void run_reference(const Operation& operation, std::span<const ImageView> inputs, const ImageView& output) {
  if (operation.kind == Operation::Kind::yuv420) return reference_yuv420(inputs[0], output);
  if (operation.kind == Operation::Kind::stats)
    return reference_stats(inputs[0], *output.plane().row<StatsParts>(0));
  for (int y = 0; y < output.height(); ++y) {
    for (int x = 0; x < output.width(); ++x) {
      const Values values = result_at(operation, inputs, x, y);
      std::transform(values.begin(), values.begin() + output.channels(),
                     output.plane().row(y) + output.channels() * x, to_byte);
    }
  }
}

}  // namespace camlane::kernels
