#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

inline constexpr int kMaxBilateralDiameter = 129;

enum class Window { disc, square };

struct BilateralParams {
  int diameter = 9;
  double sigma_color = 15;
  double sigma_space = 15;
  Window window = Window::disc;

  [[nodiscard]] bool is_square() const { return window == Window::square; }
  [[nodiscard]] int radius() const { return std::max(diameter / 2, 1); }

  // A tap weighs 2^(space_exponent * squared offset - (color_scale * colour distance)^2). Both terms stop
  // growing where every weight they touch is zero already, which keeps them finite in half precision.
  [[nodiscard]] float color_scale() const {
    return static_cast<float>(std::min(std::sqrt(std::numbers::log2e / 2) / sigma_color, 8.0));
  }
  [[nodiscard]] float space_exponent() const {
    return static_cast<float>(-std::min(std::numbers::log2e / 2 / (sigma_space * sigma_space), 64.0));
  }
};

/// How far the window reaches along one axis at this offset along the other.
CAMLANE_HOST_DEVICE constexpr int window_reach(int radius, int offset, bool square) {
  int reach = radius;
  while (!square && reach * reach + offset * offset > radius * radius) --reach;
  return reach;
}

inline int tap_count(const BilateralParams& params) {
  int taps = 0;
  for (int dx = -params.radius(); dx <= params.radius(); ++dx)
    taps += 2 * window_reach(params.radius(), dx, params.is_square()) + 1;
  return taps;
}

/// Smooths a grey or RGBA picture as cv::bilateralFilter does. Alpha passes through.
void bilateral(const ImageView& in, const ImageView& out, const BilateralParams& params, const Executor& on);

namespace cuda {
void bilateral(const ImageView& in, const ImageView& out, const BilateralParams& params, CudaStream stream);
/// The kernel for any radius and picture size.
void bilateral_looped(const ImageView& in, const ImageView& out, const BilateralParams& params,
                      CudaStream stream);
}  // namespace cuda

}  // namespace camlane::kernels
