#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>

// Half precision in words, and functions that are one instruction each. CUDA's own spend several more on
// denormal numbers.
namespace camlane::kernels::cuda {

__device__ __forceinline__ __half2 as_half2(std::uint32_t bits) {
  __half2_raw raw;
  std::memcpy(&raw, &bits, sizeof bits);
  return raw;
}

__device__ __forceinline__ std::uint32_t bits_of(__half2 halves) {
  const __half2_raw raw = halves;
  std::uint32_t bits;
  std::memcpy(&bits, &raw, sizeof bits);
  return bits;
}

__device__ __forceinline__ float fast_exp2(float exponent) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}

__device__ __forceinline__ __half fast_exp2(__half exponent) {
#if __CUDA_ARCH__ >= 750
  unsigned short power;
  asm("ex2.approx.f16 %0, %1;" : "=h"(power) : "h"(__half_as_ushort(exponent)));
  return __ushort_as_half(power);
#else
  return __float2half(fast_exp2(__half2float(exponent)));
#endif
}

__device__ __forceinline__ float fast_log2(float value) {
  float logarithm;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(value));
  return logarithm;
}

__device__ __forceinline__ float fast_reciprocal(float value) {
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(value));
  return reciprocal;
}

}  // namespace camlane::kernels::cuda
