#include <algorithm>
#include <cmath>

#include "kernels/adjust/adjust.hpp"
#include "kernels/pixel.hpp"
#include "kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/adjust/adjust_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {

/// The curves are not rounded yet, since the saturation would multiply the error.
void saturate_rows(const ImageView& in, const ImageView& out,
                   const std::array<std::array<float, 256>, 3>& curves, float saturation, int begin,
                   int end) {
  const int width = in.width();
  float* HWY_RESTRICT red = scratch<float, 0>(width);
  float* HWY_RESTRICT green = scratch<float, 1>(width);
  float* HWY_RESTRICT blue = scratch<float, 2>(width);
  for (int y = begin; y < end; ++y) {
    const int* from = in.plane().row<int>(y);
    auto* HWY_RESTRICT to = out.plane().row<std::uint32_t>(y);
    for (int x = 0; x < width; ++x) {
      const std::uint32_t pixel = read_alone(from[x]);
      red[x] = curves[0][channel(pixel, 0)];
      green[x] = curves[1][channel(pixel, 1)];
      blue[x] = curves[2][channel(pixel, 2)];
    }
    for (int x = 0; x < width; ++x) {
      const float base = (1 - saturation) * Adjustment::luma(red[x], green[x], blue[x]) + 0.5F;
      const auto byte = [&](float level) { return clamp_byte(static_cast<int>(base + saturation * level)); };
      to[x] = pack_rgb(byte(red[x]), byte(green[x]), byte(blue[x])) & (from[x] | ~kOpaque);
    }
  }
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(saturate_rows);

namespace {

using Curve = std::array<float, 256>;
/// A curve in whole levels, each in its channel's place in a pixel.
using PlacedCurve = std::array<std::uint32_t, 256>;

Curve curve_for(float gain, float gamma) {
  Curve curve;
  for (int level = 0; level < 256; ++level)
    curve[level] = 255 * std::pow(std::min(1.0F, gain * static_cast<float>(level) / 255), 1 / gamma);
  return curve;
}

PlacedCurve placed(const Curve& curve, int channel) {
  PlacedCurve result;
  for (int level = 0; level < 256; ++level) result[level] = std::lrint(curve[level]) << (8 * channel);
  return result;
}

void look_up_gray_rows(const ImageView& in, const ImageView& out, const PlacedCurve& curve, int begin,
                       int end) {
  for (int y = begin; y < end; ++y) {
    const std::uint8_t* from = in.plane().row(y);
    std::transform(from, from + in.width(), out.plane().row(y),
                   [&](std::uint8_t level) { return curve[level]; });
  }
}

void look_up_rows(const ImageView& in, const ImageView& out, const std::array<PlacedCurve, 3>& curves,
                  int begin, int end) {
  const int width = in.width();
  for (int y = begin; y < end; ++y) {
    const int* from = in.plane().row<int>(y);
    auto* to = out.plane().row<std::uint32_t>(y);
    for (int x = 0; x < width; ++x) {
      const std::uint32_t pixel = read_alone(from[x]);
      to[x] = curves[0][channel(pixel, 0)] | curves[1][channel(pixel, 1)] | curves[2][channel(pixel, 2)] |
              (pixel & kOpaque);
    }
  }
}

}  // namespace

void adjust(const ImageView& in, const ImageView& out, const Adjustment& adjustment, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::adjust(in, out, adjustment, on.stream))
  if (in.is_gray()) {
    const PlacedCurve curve = placed(curve_for(adjustment.gray_gain(), adjustment.gamma), 0);
    on.for_bands(in.height(), [&](int begin, int end) { look_up_gray_rows(in, out, curve, begin, end); });
    return;
  }
  std::array<Curve, 3> curves;
  for (int c = 0; c < 3; ++c) curves[c] = curve_for(adjustment.gain[c], adjustment.gamma);
  if (adjustment.saturation == 1) {
    const std::array rounded = {placed(curves[0], 0), placed(curves[1], 1), placed(curves[2], 2)};
    on.for_bands(in.height(), [&](int begin, int end) { look_up_rows(in, out, rounded, begin, end); });
    return;
  }
  on.for_bands(in.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(saturate_rows)(in, out, curves, adjustment.saturation, begin, end);
  });
}

}  // namespace camlane::kernels
#endif
