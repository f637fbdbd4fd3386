#pragma once

// The arithmetic of one tap, for the two kernels for small radii.

#include <bit>

#include "kernels/bilateral/bilateral.hpp"
#include "kernels/fast_math.cuh"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {

inline constexpr int kMaxUnrolledRadius = 7;

struct UnrolledArguments {
  Plane in;
  Plane out;
  Size size;
  cudaTextureObject_t texture;
  float color_scale;
  /// The same in both halves, and that times minus `kCountingHalf`.
  std::uint32_t half_scale;
  std::uint32_t half_offset;
  /// The space term by horizontal and vertical distance: a float for grey, twin halves for colour.
  std::array<Words<kMaxUnrolledRadius + 1>, kMaxUnrolledRadius + 1> space;
};

UnrolledArguments unrolled_arguments(const ImageView& in, const ImageView& out,
                                     const BilateralParams& params);

/// One mirroring is enough, since the picture is larger than the radius.
__device__ __forceinline__ int mirror(int index, int size) {
  return max(min(abs(index), 2 * size - 2 - index), 0);
}

/// The last of the window's columns, from this one outward, that are equally tall.
CAMLANE_HOST_DEVICE constexpr int last_offset_like(int radius, int offset, bool square) {
  const int reach = window_reach(radius, offset, square);
  while (offset < radius && window_reach(radius, offset + 1, square) == reach) ++offset;
  return offset;
}

/// `base` plus the sum of the four bytes' absolute differences, in one instruction.
__device__ __forceinline__ std::uint32_t add_distance(std::uint32_t a, std::uint32_t b, std::uint32_t base) {
  std::uint32_t sum;
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(base));
  return sum;
}

// Halves from 1024 to 2047 count in ones. So a byte under 0x64, the high byte of 1024, is the half 1024 plus
// that byte: levels become halves, and halves levels, with no conversion.
inline constexpr int kCountingHalf = 1024;
inline constexpr std::uint32_t kCountingHighByte = 0x64;

/// The bits of the two halves 1024 + `kLow` and 1024 + `kHigh`.
template <int kLow, int kHigh>
inline constexpr std::uint32_t kCountingHalves = ((kCountingHighByte << 8) + kLow) |
                                                 ((kCountingHighByte << 8) + kHigh) << 16;

// A prepared colour pixel has that high byte in place of its alpha, and these make halves of it.
inline constexpr unsigned kRedGreenHalves = kBytes<0, 3, 1, 3>;
/// The second half is 1024 plus the high byte itself.
inline constexpr unsigned kBlueHalves = kBytes<2, 3, 3, 3>;

__device__ __forceinline__ std::uint32_t prepared_color(std::uint32_t pixel) {
  return (pixel & ~kOpaque) | kCountingHighByte << 24;
}

/// A pixel made ready for the taps. Grey is a scaled float in `word`. Colour's halves count from 128, which
/// halves the rounding error, and the spare one is 1, so that the sum of the blues also sums the weights.
struct ReadyPixel {
  ReadyPixel() = default;

  __device__ __forceinline__ explicit ReadyPixel(std::uint32_t stored) : word(stored) {
    red_green =
        __hsub2(as_half2(__byte_perm(stored, 0, kRedGreenHalves)), as_half2(kCountingHalves<128, 128>));
    blue_one = __hsub2(as_half2(__byte_perm(stored, 0, kBlueHalves)),
                       as_half2(kCountingHalves<128, kCountingHighByte - 1>));
  }

  __device__ __forceinline__ explicit ReadyPixel(uint4 packed)
      : word(packed.x), red_green(as_half2(packed.y)), blue_one(as_half2(packed.z)) {}

  __device__ __forceinline__ uint4 packed_with(std::uint32_t original) const {
    return {word, bits_of(red_green), bits_of(blue_one), original};
  }

  std::uint32_t word;
  __half2 red_green;
  __half2 blue_one;
};

/// The weights' exponents for two pairs of prepared colours, which lie equally far apart.
__device__ __forceinline__ __half2 exponents_between(Words<2> ones, Words<2> others, std::uint32_t space,
                                                     const UnrolledArguments& arguments) {
  // Both colour distances, each under 1024, as a pair of counting halves. The offset takes the 1024 off.
  const std::uint32_t second = add_distance(ones[1], others[1], 0);
  const std::uint32_t distances =
      add_distance(ones[0], others[0], second * (1 << 16) + kCountingHalves<0, 0>);
  const __half2 scaled =
      __hfma2(as_half2(distances), as_half2(arguments.half_scale), as_half2(arguments.half_offset));
  return __hfma2(__hneg2(scaled), scaled, as_half2(space));
}

/// Weighted sums of (red, green) and (blue, 1).
struct HalfSums {
  __half2 red_green = as_half2(0);
  __half2 blue_weight = as_half2(0);

  __device__ __forceinline__ void add(const ReadyPixel& pixel, __half weight) {
    const __half2 both = __half2half2(weight);
    red_green = __hfma2(both, pixel.red_green, red_green);
    blue_weight = __hfma2(both, pixel.blue_one, blue_weight);
  }

  __device__ __forceinline__ void add(const HalfSums& other) {
    red_green = __hadd2(red_green, other.red_green);
    blue_weight = __hadd2(blue_weight, other.blue_weight);
  }

  /// The centre joins last, as the place that the others pull from, or its weight of 1 would swallow theirs.
  __device__ __forceinline__ std::uint32_t mean_with(const ReadyPixel& centre) const {
    const __half2 scale = __float2half2_rn(fast_reciprocal(__high2float(blue_weight) + 1.0F));
    // The centre is added as a counting half, so the sum is rounded, and its low byte is the level.
    const auto levels = [&](__half2 sums, __half2 own, std::uint32_t selector) {
      const __half2 pull = __hfma2(__hneg2(own), __high2half2(blue_weight), sums);
      const __half2 mean = __hfma2(pull, scale, as_half2(__byte_perm(centre.word, 0, selector)));
      return bits_of(
          __hmin2(__hmax2(mean, as_half2(kCountingHalves<0, 0>)), as_half2(kCountingHalves<255, 255>)));
    };
    return __byte_perm(levels(red_green, centre.red_green, kRedGreenHalves),
                       levels(blue_weight, centre.blue_one, kBlueHalves), kLanesLowBytes);
  }
};

}  // namespace camlane::kernels::cuda
