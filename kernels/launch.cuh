#pragma once

#include <cuda_runtime.h>

#include "kernels/bytes.cuh"
#include "kernels/cuda_check.hpp"
#include "kernels/executor.hpp"
#include "kernels/pixel.hpp"

namespace camlane::kernels::cuda {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes, CudaStream stream,
            const Arguments&... arguments) {
  kernel<<<grid, block, shared_bytes, stream>>>(arguments...);
  check_cuda(cudaGetLastError(), "launching a kernel");
}

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = 0xFFFFFFFFU;

/// Over each group of so many neighbouring lanes. The whole warp calls it.
template <int kLanes, class Number>
__device__ __forceinline__ Number sum_over_lanes(Number value) {
#pragma unroll
  for (int step = kLanes / 2; step > 0; step /= 2) value += __shfl_xor_sync(kWholeWarp, value, step);
  return value;
}

/// The whole warp calls it. Each group of so many neighbouring lanes must have one value.
template <int kAlike = 1, class Number>
__device__ __forceinline__ Number lowest_in_warp(Number value) {
#pragma unroll
  for (int step = kWarp / 2; step >= kAlike; step /= 2)
    value = min(value, __shfl_xor_sync(kWholeWarp, value, step));
  return value;
}

template <int kWords>
using Words = std::array<std::uint32_t, kWords>;

/// Four pixels side by side. Grey ones sit in the low bytes.
using Quad = Words<4>;

__device__ __forceinline__ bool is_aligned(const void* pointer, unsigned bytes) {
  return (static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(pointer)) & (bytes - 1)) == 0;
}

/// Reads the first `valid` bytes and never more, with the widest loads that the address allows.
template <int kWords>
__device__ __forceinline__ Words<kWords> load_words(const std::uint8_t* from, int valid) {
  Words<kWords> words = {};
  const bool whole = valid >= 4 * kWords;
  if constexpr (kWords == 4) {
    if (whole && is_aligned(from, 16)) {
      const uint4 wide = __ldg(reinterpret_cast<const uint4*>(from));
      return {wide.x, wide.y, wide.z, wide.w};
    }
  }
  if (whole && is_aligned(from, 4)) {
#pragma unroll
    for (int i = 0; i < kWords; ++i) words[i] = __ldg(reinterpret_cast<const std::uint32_t*>(from) + i);
  } else {
#pragma unroll
    for (int i = 0; i < 4 * kWords; ++i) {
      if (i < valid) words[i / 4] |= static_cast<std::uint32_t>(from[i]) << (8 * (i % 4));
    }
  }
  return words;
}

__device__ __forceinline__ void store_word(std::uint8_t* to, std::uint32_t word, int valid) {
  if (valid >= 4 && is_aligned(to, 4)) {
    *reinterpret_cast<std::uint32_t*>(to) = word;
    return;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < valid) to[i] = static_cast<std::uint8_t>(word >> (8 * i));
  }
}

template <int kChannels>
__device__ __forceinline__ std::uint32_t load_pixel(const Plane& plane, int x, int y) {
  const std::uint8_t* at = plane.data + static_cast<unsigned>(y * plane.pitch + kChannels * x);
  if constexpr (kChannels == 4) return __ldg(reinterpret_cast<const std::uint32_t*>(at));
  return __ldg(at);
}

template <int kChannels>
__device__ __forceinline__ void store_pixel(const Plane& plane, int x, int y, std::uint32_t pixel) {
  std::uint8_t* at = plane.data + static_cast<unsigned>(y * plane.pitch + kChannels * x);
  if constexpr (kChannels == 4) {
    *reinterpret_cast<std::uint32_t*>(at) = pixel;
  } else {
    *at = static_cast<std::uint8_t>(pixel);
  }
}

template <int kChannels>
__device__ __forceinline__ Quad load_quad(const Plane& plane, int x, int y, int count) {
  if constexpr (kChannels == 4) return load_words<4>(plane.row(y) + 4 * x, 4 * count);
  const std::uint32_t word = load_words<1>(plane.row(y) + x, count)[0];
  return {word & 0xFF, (word >> 8) & 0xFF, (word >> 16) & 0xFF, word >> 24};
}

__device__ __forceinline__ std::uint32_t pack_low_bytes(const Quad& quad) {
  return __byte_perm(__byte_perm(quad[0], quad[1], kBytes<0, 4>), __byte_perm(quad[2], quad[3], kBytes<0, 4>),
                     kLowHalves);
}

template <int kChannels>
__device__ __forceinline__ void store_quad(const Plane& plane, int x, int y, int count, const Quad& quad) {
  std::uint8_t* to = plane.row(y) + kChannels * x;
  if constexpr (kChannels == 1) {
    store_word(to, pack_low_bytes(quad), count);
  } else if (count == 4 && is_aligned(to, 16)) {
    *reinterpret_cast<uint4*>(to) = {quad[0], quad[1], quad[2], quad[3]};
  } else {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i < count) reinterpret_cast<std::uint32_t*>(to)[i] = quad[i];
    }
  }
}

template <int kChannels>
struct ReadQuad {
  Plane in;
  __device__ Quad operator()(int x, int y, int count) const { return load_quad<kChannels>(in, x, y, count); }
};

struct Unchanged {
  __device__ __forceinline__ Quad operator()(const Quad& quad) const { return quad; }
};

template <int kChannels, class Make, class Finish>
__global__ void __launch_bounds__(256)
    quads_kernel(const __grid_constant__ Make make, const __grid_constant__ Finish finish, Plane out,
                 Size size) {
  const int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  const int y = 2 * (blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= size.width || y >= size.height) return;
  const int count = min(4, size.width - x);
  // Both rows are read before either is written, to keep two loads in flight.
  const Quad upper = make(x, y, count);
  const Quad lower = make(x, min(y + 1, size.height - 1), count);
  store_quad<kChannels>(out, x, y, count, finish(upper));
  if (y + 1 < size.height) store_quad<kChannels>(out, x, y + 1, count, finish(lower));
}

/// Fills `out` from `make(x, y, count)`, which gives up to four pixels: for kernels bound by memory.
/// Arithmetic in `finish(quad)` does not hold up the loads.
template <int kChannels, class Make, class Finish = Unchanged>
void launch_quads(const Make& make, const ImageView& out, CudaStream stream, const Finish& finish = {}) {
  launch(quads_kernel<kChannels, Make, Finish>,
         dim3(blocks_for(out.width(), 128), blocks_for(out.height(), 16)), dim3(32, 8), 0, stream, make,
         finish, out.plane(), out.format.size());
}

template <int kChannels, int kRows, class Make>
__global__ void __launch_bounds__(256)
    pixels_kernel(const __grid_constant__ Make make, Plane out, Size size) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = kRows * (blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= size.width || y >= size.height) return;
  Words<kRows> pixels;
#pragma unroll
  for (int i = 0; i < kRows; ++i) pixels[i] = make(x, min(y + i, size.height - 1));
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    if (y + i < size.height) store_pixel<kChannels>(out, x, y + i, pixels[i]);
  }
}

/// Fills `out` from `make(x, y)`: for kernels that gather.
template <int kChannels, int kRows = 4, class Make>
void launch_pixels(const Make& make, const ImageView& out, CudaStream stream) {
  launch(pixels_kernel<kChannels, kRows, Make>,
         dim3(blocks_for(out.width(), 32), blocks_for(out.height(), 4 * kRows)), dim3(32, 4), 0, stream, make,
         out.plane(), out.format.size());
}

}  // namespace camlane::kernels::cuda
