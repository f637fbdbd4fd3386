#include <stdexcept>

#include "kernels/launch.cuh"
#include "kernels/surround/sampling.hpp"

namespace camlane::kernels::cuda {
namespace {

// A warp covers 8x4 pixels at a time: a side camera's rows run down the view, and a long thin warp would
// touch a cache line for each of its pixels.
constexpr int kViewBlockX = 8;
constexpr int kViewBlockY = 32;
constexpr int kPixelsPerThread = 2;
// Bounds the registers, which the measuring would otherwise raise for all. GPUs differ in how many threads
// they hold.
#if __CUDA_ARCH__ == 750
constexpr int kBlocksAtOnce = 4;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int kBlocksAtOnce = 8;
#else
constexpr int kBlocksAtOnce = 6;
#endif

// The measuring is spread over blocks. Its reads are scattered, and would take one block longer than the view
// takes all the others.
constexpr int kMeasuringBlocks = 8;

/// Each row of the block's threads takes a patch: a spot each, and then a sum each.
__device__ void add_overlaps(const SurroundJob& job) {
  static_assert(kViewBlockX == OverlapPatch::kSpots);
  const unsigned row_lanes = 0xFFU << (threadIdx.y % 4 * kViewBlockX);
  for (int index = blockIdx.x * kViewBlockY + threadIdx.y; index < job.map.patch_count;
       index += kMeasuringBlocks * kViewBlockY) {
    const OverlapPatch& patch = job.map.patches[index];
    if (!is_seen(job, patch)) continue;
    const auto [in_one, in_other] = measure_spot(job, patch, threadIdx.x);
    const bool is_of_first = threadIdx.x < 4;
    const int c = threadIdx.x % 4;
    int sum = 0;
    for (int spot = 0; spot < OverlapPatch::kSpots; ++spot) {
      const std::uint32_t first = __shfl_sync(row_lanes, in_one, spot, kViewBlockX);
      const std::uint32_t second = __shfl_sync(row_lanes, in_other, spot, kViewBlockX);
      sum += channel(is_of_first ? first : second, c);
    }
    const int one = camera_of(patch.first[0]);
    const int other = camera_of(patch.second[0]);
    atomicAdd(is_of_first ? &job.survey->sums[one][other][c] : &job.survey->sums[other][one][c], sum);
  }
}

/// Whether every other measuring block has added its sums.
__device__ bool is_last_to_finish(OverlapSurvey& survey) {
  __threadfence();
  __syncthreads();
  const bool counts = threadIdx.x == 0 && threadIdx.y == 0;
  const bool is_last = counts && atomicInc(&survey.blocks_done, kMeasuringBlocks - 1) == kMeasuringBlocks - 1;
  __threadfence();
  return __syncthreads_or(is_last) != 0;
}

__device__ void measure_gains(const SurroundJob& job) {
  add_overlaps(job);
  if (!is_last_to_finish(*job.survey)) return;
  __shared__ OverlapSums sums;
  static_assert(sizeof sums == kViewBlockX * kViewBlockY * sizeof(int));
  const int camera = threadIdx.y / 4;
  const int c = threadIdx.y % 4;
  sums[camera][threadIdx.x][c] = atomicExch(&job.survey->sums[camera][threadIdx.x][c], 0);
  __syncthreads();
  // One warp solves: a row for each colour, and a fourth that only keeps the warp whole.
  if (threadIdx.y >= kWarp / kViewBlockX) return;
  const int color = min(threadIdx.y, 2);
  const GainEquation equation(sums, threadIdx.x, color);
  float log_gain = 0;
#pragma unroll 1
  for (int step = 0; step < GainEquation::kSteps; ++step) {
    log_gain = equation.step(
        log_gain, [&](int other) { return __shfl_sync(kWholeWarp, log_gain, other, kMaxRigCameras); });
  }
  const float lowest = lowest_in_warp(fminf(log_gain, 0));
  if (threadIdx.y < 3) adapt_gain(job, threadIdx.x, threadIdx.y, log_gain, lowest);
}

/// As `sample`, and then the camera's gain. It takes half the instructions, since it leaves alpha out and
/// mixes by dot products.
__device__ __forceinline__ std::uint32_t shaded(const SurroundJob& job, Spot spot) {
  const RigPicture& picture = job.cameras[camera_of(spot)];
  const float4 gain = __ldg(reinterpret_cast<const float4*>(job.gains) + camera_of(spot));
  const unsigned x = spot_x(spot, picture.size.width);
  const unsigned y = spot_y(spot, picture.size.height);
  const unsigned pitch = picture.plane.pitch;
  const std::uint8_t* corner = picture.plane.data + ((y >> 8) * pitch + (x >> 8) * 4);
  // The two weights of a mix, in 16 bits each. A mixed level, rounded, is the second byte of their product.
  const auto weights = [](unsigned place) { return (place & 255) * 0xFFFFU + 256; };
  constexpr unsigned kHalf = 128;
  const auto mixed_across = [&](const std::uint8_t* row) {
    const std::uint32_t left = __ldg(reinterpret_cast<const std::uint32_t*>(row));
    const std::uint32_t right = __ldg(reinterpret_cast<const std::uint32_t*>(row) + 1);
    const std::uint32_t reds_greens = __byte_perm(left, right, kBytes<0, 4, 1, 5>);
    const std::uint32_t blues = __byte_perm(left, right, kBytes<2, 6>);
    return Words<3>{__dp2a_lo(weights(x), reds_greens, kHalf), __dp2a_hi(weights(x), reds_greens, kHalf),
                    __dp2a_lo(weights(x), blues, kHalf)};
  };
  const Words<3> upper = mixed_across(corner);
  const Words<3> lower = mixed_across(corner + pitch);
  const auto level = [&](int c, float by) {
    const std::uint32_t mixed = __dp2a_lo(weights(y), __byte_perm(upper[c], lower[c], kBytes<1, 5>), kHalf);
    // Positive floats compare as their bits do.
    return min(round_to_low_byte(static_cast<float>(mixed >> 8) * by), round_to_low_byte(255));
  };
  return pack_low_bytes({level(0, gain.x), level(1, gain.y), level(2, gain.z), 255});
}

/// The first row of blocks draws nothing: some of them measure, beside the drawing.
__global__ void __launch_bounds__(kViewBlockX* kViewBlockY, kBlocksAtOnce)
    surround_kernel(const __grid_constant__ SurroundJob job, Plane out, Size size) {
  if (blockIdx.y == 0) {
    if (blockIdx.x < kMeasuringBlocks && job.next_gains != nullptr) measure_gains(job);
    return;
  }
  const int left = blockIdx.x * kViewBlockX * kPixelsPerThread + threadIdx.x;
  const int y = (blockIdx.y - 1) * kViewBlockY + threadIdx.y;
  if (y >= size.height) return;
  const auto shade = [&](Spot spot) { return shaded(job, spot); };
  Words<kPixelsPerThread> firsts, blends;
#pragma unroll
  for (int i = 0; i < kPixelsPerThread; ++i) {
    const unsigned index = y * size.width + min(left + i * kViewBlockX, size.width - 1);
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
  if (job.next_gains != nullptr && job.survey == nullptr)
    throw std::logic_error("surround: measuring needs a survey");
  const dim3 grid(std::max(kMeasuringBlocks, blocks_for(out.width(), kViewBlockX * kPixelsPerThread)),
                  1 + blocks_for(out.height(), kViewBlockY));
  launch(surround_kernel, grid, dim3(kViewBlockX, kViewBlockY), 0, stream, job, out.plane(),
         out.format.size());
}

}  // namespace camlane::kernels::cuda
