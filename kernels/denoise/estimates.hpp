#pragma once

#include "kernels/denoise/arithmetic.hpp"

#ifdef __CUDACC__
#include "kernels/bytes.cuh"
#endif

// How the filter's history is stored.
namespace camlane::kernels::denoising {

using Rgb = std::array<float, 3>;

/// A pixel's best estimate, and its variance as a share of a camera pixel's.
struct Estimate {
  Rgb color;
  float variance;
};

/// A picture with two words for each pixel. A GPU reads both at once, so there they lie side by side. The
/// CPU's vectors want a row's first words, and then its second ones.
struct WordPairs {
  [[nodiscard]] CAMLANE_HOST_DEVICE std::array<std::uint32_t, 2> load(int x, int y) const {
#ifdef __CUDA_ARCH__
    const uint2 both = *pair_at(x, y);
    return {both.x, both.y};
#else
    return {plane.row<std::uint32_t>(y)[x], plane.row<std::uint32_t>(y)[plane.pitch / 8 + x]};
#endif
  }

  CAMLANE_HOST_DEVICE void store(int x, int y, std::uint32_t first, std::uint32_t second) const {
#ifdef __CUDA_ARCH__
    *pair_at(x, y) = {first, second};
#else
    plane.row<std::uint32_t>(y)[x] = first;
    plane.row<std::uint32_t>(y)[plane.pitch / 8 + x] = second;
#endif
  }

#ifdef __CUDACC__
  __device__ __forceinline__ uint2* pair_at(unsigned x, unsigned y) const {
    return reinterpret_cast<uint2*>(plane.data) + (y * (static_cast<unsigned>(plane.pitch) / 8) + x);
  }
#endif

  Plane plane;
};

/// A picture of estimates, with 16 bits for each number.
struct Estimates {
  static constexpr float kStepsInLevel = 256;
  static constexpr float kStepsInVariance = 65535;

  [[nodiscard]] CAMLANE_HOST_DEVICE Estimate load(int x, int y) const { return unpacked(words.load(x, y)); }

  static CAMLANE_HOST_DEVICE Estimate unpacked(std::array<std::uint32_t, 2> both) {
    const auto [red_green, blue_variance] = both;
    const auto number = [](std::uint32_t steps, float one) {
      return static_cast<float>(static_cast<int>(steps)) * (1 / one);
    };
    return {{number(red_green & 0xFFFFU, kStepsInLevel), number(red_green >> 16, kStepsInLevel),
             number(blue_variance & 0xFFFFU, kStepsInLevel)},
            number(blue_variance >> 16, kStepsInVariance)};
  }

  /// The sum of its three colours, in whole levels.
  [[nodiscard]] CAMLANE_HOST_DEVICE int brightness(int x, int y) const {
    const auto [red_green, blue_variance] = words.load(x, y);
#ifdef __CUDA_ARCH__
    return static_cast<int>(__dp2a_lo(red_green, 0x0101U, __dp2a_lo(blue_variance, 0x0001U, 128U)) >> 8);
#else
    return static_cast<int>(((red_green & 0xFFFFU) + (red_green >> 16) + (blue_variance & 0xFFFFU) + 128) >>
                            8);
#endif
  }

  CAMLANE_HOST_DEVICE void store(int x, int y, const Estimate& estimate) const {
#ifdef __CUDA_ARCH__
    // The adder rounds, since the converter is eight times slower.
    const auto steps = [](float share, float most) {
      return __float_as_uint(__saturatef(share) * most + cuda::kCountingFloat);
    };
    const auto level = [&](int c) { return steps(estimate.color[c] * (1.0F / 255), 255 * kStepsInLevel); };
    words.store(x, y, __byte_perm(level(0), level(1), cuda::kLowHalves),
                __byte_perm(level(2), steps(estimate.variance, kStepsInVariance), cuda::kLowHalves));
#else
    const auto steps = [](float number, float one, int low, int high) {
      return static_cast<std::uint32_t>(within(rounded(number * one), low, high));
    };
    const auto level = [&](int c) { return steps(estimate.color[c], kStepsInLevel, 0, 255 * 256); };
    words.store(x, y, level(0) | level(1) << 16,
                level(2) | steps(estimate.variance, kStepsInVariance, 1, 65535) << 16);
#endif
  }

  WordPairs words;
};

}  // namespace camlane::kernels::denoising
