#include "kernels/launch.cuh"
#include "kernels/stats/stats.hpp"

namespace camlane::kernels::cuda {
namespace {

constexpr int kThreads = 1024;
constexpr int kParts = std::tuple_size_v<StatsParts>;

// A block covers at most 1/128 of the largest picture, so its sums fit in 32 bits.
static_assert(255ULL * kMaxImageSide * kMaxImageSide / kParts < (1ULL << 31));

/// Three sums, three minima, three maxima.
using Totals = Words<9>;

__device__ __forceinline__ void reduce_warp(Totals& totals) {
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    std::uint32_t& value = totals[i];
#if __CUDA_ARCH__ >= 800
    value = i < 3   ? __reduce_add_sync(kWholeWarp, value)
            : i < 6 ? __reduce_min_sync(kWholeWarp, value)
                    : __reduce_max_sync(kWholeWarp, value);
#else
    for (int distance = 16; distance > 0; distance /= 2) {
      const std::uint32_t other = __shfl_xor_sync(kWholeWarp, value, distance);
      value = i < 3 ? value + other : i < 6 ? min(value, other) : max(value, other);
    }
#endif
  }
}

template <int kChannels>
__global__ void __launch_bounds__(kThreads)
    stats_kernel(Plane in, Size size, int quads_per_row, int rows_per_step, int quads_per_step,
                 StatsPart* parts) {
  constexpr int kBatch = 4;
  Totals totals = {};
  // Red and blue share a word. Green rides in the high byte of a lane, where the low byte cannot outvote it.
  uint2 low = {0xFFFFFFFFU, 0xFFFFFFFFU};
  uint2 high = {0, 0};
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  int y = thread / quads_per_row;
  int quad = thread - y * quads_per_row;
  while (y < size.height) {
    std::array<Quad, kBatch> quads;
    std::array<int, kBatch> counts;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      counts[i] = y < size.height ? min(4, size.width - 4 * quad) : 0;
      if (counts[i] > 0) quads[i] = load_quad<kChannels>(in, 4 * quad, y, counts[i]);
      quad += quads_per_step;
      y += rows_per_step + (quad >= quads_per_row ? 1 : 0);
      if (quad >= quads_per_row) quad -= quads_per_row;
    }
    std::uint32_t red_blue_sums = 0;
    const auto take = [&](std::uint32_t stored) {
      const std::uint32_t pixel = stored * (kChannels == 1 ? 0x010101U : 1U);
      const std::uint32_t red_blue = pixel & 0x00FF00FFU;
      red_blue_sums += red_blue;
      totals[1] = __dp4a(pixel, 0x100U, totals[1]);
      low = {__vminu2(low.x, red_blue), __vminu2(low.y, pixel)};
      high = {__vmaxu2(high.x, red_blue), __vmaxu2(high.y, pixel)};
    };
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      // Whole quads go without a test for each pixel, which lets the compiler take two at a time.
      if (counts[i] == 4) {
#pragma unroll
        for (int k = 0; k < 4; ++k) take(quads[i][k]);
      } else if (counts[i] > 0) {
#pragma unroll
        for (int k = 0; k < 3; ++k) {
          if (k < counts[i]) take(quads[i][k]);
        }
      }
    }
    totals[0] += red_blue_sums & 0xFFFFU;
    totals[2] += red_blue_sums >> 16;
  }
#pragma unroll
  for (int c = 0; c < 3; ++c) {
    totals[3 + c] = channel(c == 1 ? low.y : low.x, c);
    totals[6 + c] = channel(c == 1 ? high.y : high.x, c);
  }
  __shared__ Totals warps[kThreads / 32];
  reduce_warp(totals);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = totals;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  totals = warps[threadIdx.x];
  reduce_warp(totals);
  // Two lanes write the halves, so that the part crosses the bus as one packet.
  const uint4 half = threadIdx.x == 0 ? uint4{totals[0], 0, totals[1], 0}
                                      : uint4{totals[2], 0, pack_rgb(totals[3], totals[4], totals[5]),
                                              pack_rgb(totals[6], totals[7], totals[8])};
  if (threadIdx.x < 2) reinterpret_cast<uint4*>(parts + blockIdx.x)[threadIdx.x] = half;
}

}  // namespace

void stats(const ImageView& in, StatsParts* parts, CudaStream stream) {
  const int quads_per_row = blocks_for(in.width(), 4);
  launch(in.is_gray() ? stats_kernel<1> : stats_kernel<4>, kParts, kThreads, 0, stream, in.plane(),
         in.format.size(), quads_per_row, kParts * kThreads / quads_per_row,
         kParts * kThreads % quads_per_row, reinterpret_cast<StatsPart*>(parts));
}

}  // namespace camlane::kernels::cuda
