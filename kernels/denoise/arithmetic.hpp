#pragma once

#include "kernels/image.hpp"

#ifdef __CUDACC__
#include "kernels/fast_math.cuh"
#endif

// Arithmetic in forms that are fast on both backends.
namespace camlane::kernels::denoising {

// Unlike fminf and fmaxf, the compiler vectorises these.
template <class T>
CAMLANE_HOST_DEVICE constexpr T at_least(T value, T low) {
  return value > low ? value : low;
}
template <class T>
CAMLANE_HOST_DEVICE constexpr T within(T value, T low, T high) {
  const T raised = at_least(value, low);
  return raised < high ? raised : high;
}

/// The nearest index into so many. A GPU does it in one instruction, in this order.
CAMLANE_HOST_DEVICE int clamped(int index, int count) {
  return at_least(index < count - 1 ? index : count - 1, 0);
}

/// For a value that is not negative, or is then raised to 0. Unlike lround, the compiler vectorises it.
CAMLANE_HOST_DEVICE int rounded(float value) {
  return static_cast<int>(value + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
}

CAMLANE_HOST_DEVICE float reciprocal(float value) {
#ifdef __CUDA_ARCH__
  return cuda::fast_reciprocal(value);
#else
  return 1 / value;
#endif
}

CAMLANE_HOST_DEVICE float median_of(float a, float b, float c) {
  return a < b ? within(c, a, b) : within(c, b, a);
}

}  // namespace camlane::kernels::denoising
