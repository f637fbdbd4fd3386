#pragma once

#include <cuda_runtime.h>

#include <cstdint>

// Moving bytes within words, and between bytes and floats.
namespace camlane::kernels::cuda {

/// A selector for `__byte_perm(a, b, selector)`: where each byte of the result comes from, lowest first. The
/// bytes of `a` are 0 to 3, and those of `b` 4 to 7.
template <unsigned kFirst, unsigned kSecond, unsigned kThird = 0, unsigned kFourth = 0>
inline constexpr unsigned kBytes = kFirst | kSecond << 4 | kThird << 8 | kFourth << 12;

/// The low halves of two words.
inline constexpr unsigned kLowHalves = kBytes<0, 1, 4, 5>;
/// With 0 for `b`: a pixel's red and blue, or its green and alpha, in 16-bit lanes.
inline constexpr unsigned kEvenBytes = kBytes<0, 4, 2, 4>;
inline constexpr unsigned kOddBytes = kBytes<1, 4, 3, 4>;
/// The low bytes of the 16-bit lanes of two words, word after word.
inline constexpr unsigned kLanesLowBytes = kBytes<0, 2, 4, 6>;
/// The colours of `a` with the alpha of `b`.
inline constexpr unsigned kColorsThenAlpha = kBytes<0, 1, 2, 7>;

/// Floats from 2^23 up count in ones, so a whole number put into the low bits of this one is added to it.
inline constexpr float kCountingFloat = 8388608.0F;
inline constexpr std::uint32_t kCountingFloatBits = 0x4B000000U;

// The two conversions below use the adder, since the GPU's converter is eight times slower.

__device__ __forceinline__ float channel_as_float(std::uint32_t pixel, int index) {
  return __uint_as_float(__byte_perm(pixel, kCountingFloatBits, kBytes<0, 4, 4, 7> + index)) - kCountingFloat;
}

/// Rounds a value in [0, 255] into the low byte. The other bytes are not zero.
__device__ __forceinline__ std::uint32_t round_to_low_byte(float value) {
  // The middle of the counting range, so that a value just under 0 stays in it.
  return __float_as_uint(value + 1.5F * kCountingFloat);
}

}  // namespace camlane::kernels::cuda
