#include "kernels/launch.cuh"
#include "kernels/surround/sampling.hpp"

namespace camlane::kernels::cuda {
namespace {

// A warp covers 8x4 pixels at a time: a side camera's rows run down the view, and a long thin warp would
// touch a cache line for each of its pixels.
constexpr int kViewBlockX = 8;
constexpr int kViewBlockY = 32;
constexpr int kPixelsPerThread = 4;
// Bounds the registers, which the measuring would otherwise raise for all. Turing holds fewer threads.
#if __CUDA_ARCH__ == 750
constexpr int kBlocksAtOnce = 4;
#else
constexpr int kBlocksAtOnce = 6;
#endif

__device__ void measure_gains(const SurroundJob& job) {
  __shared__ OverlapSums sums;
  const int thread = threadIdx.y * kViewBlockX + threadIdx.x;
  static_assert(sizeof sums == kViewBlockX * kViewBlockY * sizeof(int));
  sums[thread / 32][thread / 4 % 8][thread % 4] = 0;
  __syncthreads();
  for (int patch = thread; patch < job.map.patch_count; patch += kViewBlockX * kViewBlockY) {
    measure_patch(job, job.map.patches[patch], sums,
                  [](int& total, int amount) { atomicAdd(&total, amount); });
  }
  __syncthreads();
  if (threadIdx.y >= 3) return;
  const GainEquation equation(sums, threadIdx.x, threadIdx.y);
  float log_gain = 0;
  for (int step = 0; step < GainEquation::kSteps; ++step) {
    log_gain = equation.step(
        log_gain, [&](int camera) { return __shfl_sync(0x00FFFFFFU, log_gain, camera, kMaxRigCameras); });
  }
  float lowest = 0;
  for (int lane = 0; lane < 3 * kMaxRigCameras; ++lane)
    lowest = fminf(lowest, __shfl_sync(0x00FFFFFFU, log_gain, lane));
  adapt_gain(job, threadIdx.x, threadIdx.y, log_gain, lowest);
}

/// The first row of blocks draws nothing: one of them measures, beside the drawing and so at no cost in time.
__global__ void __launch_bounds__(kViewBlockX* kViewBlockY, kBlocksAtOnce)
    surround_kernel(const __grid_constant__ SurroundJob job, Plane out, Size size) {
  if (blockIdx.y == 0) {
    if (blockIdx.x == 0 && job.next_gains != nullptr) measure_gains(job);
    return;
  }
  const int left = blockIdx.x * kViewBlockX * kPixelsPerThread + threadIdx.x;
  const int y = (blockIdx.y - 1) * kViewBlockY + threadIdx.y;
  if (y >= size.height) return;
  const auto shade = [&](Spot spot) {
    const float4 gain = __ldg(reinterpret_cast<const float4*>(job.gains) + camera_of(spot));
    const std::uint32_t pixel = sample(job.cameras[camera_of(spot)], spot);
    const auto scaled = [&](int c, float by) {
      return round_to_low_byte(fminf(channel_as_float(pixel, c) * by, 255.0F));
    };
    return pack_low_bytes({scaled(0, gain.x), scaled(1, gain.y), scaled(2, gain.z), 255});
  };
  Words<kPixelsPerThread> firsts, blends;
#pragma unroll
  for (int i = 0; i < kPixelsPerThread; ++i) {
    const int index = y * size.width + min(left + i * kViewBlockX, size.width - 1);
    firsts[i] = __ldg(job.map.first + index);
    blends[i] = __ldg(job.map.blend + index);
  }
#pragma unroll
  for (int i = 0; i < kPixelsPerThread; ++i) {
    const int x = left + i * kViewBlockX;
    if (x < size.width)
      store_pixel<4>(out, x, y, ground_pixel(job, firsts[i], blends[i], y * size.width + x, x, y, shade));
  }
}

}  // namespace

void surround(const SurroundJob& job, const ImageView& out, CudaStream stream) {
  const dim3 grid(std::max(1, blocks_for(out.width(), kViewBlockX * kPixelsPerThread)),
                  1 + blocks_for(out.height(), kViewBlockY));
  launch(surround_kernel, grid, dim3(kViewBlockX, kViewBlockY), 0, stream, job, out.plane(),
         out.format.size());
}

}  // namespace camlane::kernels::cuda
