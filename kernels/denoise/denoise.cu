#include "kernels/denoise/sequence.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFFU;

/// The GPU's team: one block, with the pass's memory shared.
template <int kThreads>
struct Threads {
  template <class Body>
  __device__ __forceinline__ void each(int width, int height, const Body& body) const {
    for (int i = threadIdx.x; i < width * height; i += kThreads) body(i % width, i / width);
    __syncthreads();
  }

  template <class Body>
  __device__ __forceinline__ void each_counting(int width, int height, const Body& body) const {
    each(width, height, body);
  }

  __device__ __forceinline__ void count(int& bin) const { atomicAdd(&bin, 1); }

  template <int kTerms, class Term>
  __device__ __forceinline__ std::array<int, kTerms> sum(int width, int height, const Term& term) const {
    std::array<int, kTerms> sums = {};
    each(width, height, [&](int x, int y) {
      const std::array<int, kTerms> terms = term(x, y);
      for (int i = 0; i < kTerms; ++i) sums[i] += terms[i];
    });
    for (int step = kWarp / 2; step > 0; step /= 2) {
      for (int i = 0; i < kTerms; ++i) sums[i] += __shfl_xor_sync(kWholeWarp, sums[i], step);
    }
    if constexpr (kThreads > kWarp) {
      __shared__ std::array<std::array<int, kTerms>, kThreads / kWarp> of_warps;
      if (threadIdx.x % kWarp == 0) of_warps[threadIdx.x / kWarp] = sums;
      __syncthreads();
      sums = {};
      for (int i = 0; i < kTerms * kThreads / kWarp; ++i)
        sums[i % kTerms] += of_warps[i / kTerms][i % kTerms];
    }
    return sums;
  }

  template <class Key>
  __device__ __forceinline__ std::uint32_t least(int count, const Key& key) const {
    static_assert(kThreads == kWarp);
    std::uint32_t lowest = 0xFFFFFFFFU;
    each(count, 1, [&](int index, int) { lowest = min(lowest, static_cast<std::uint32_t>(key(index))); });
    for (int step = kWarp / 2; step > 0; step /= 2)
      lowest = min(lowest, __shfl_xor_sync(kWholeWarp, lowest, step));
    return lowest;
  }

  /// Four bytes at a time.
  template <int kSide, class Square, class Area>
  __device__ __forceinline__ std::uint32_t mismatch(const Square& square, const Area& area, int left,
                                                    int top) const {
    constexpr unsigned kOnes = 0x01010101U;
    unsigned own_sum = 0;
    unsigned other_sum = 0;
    unsigned squares = 0;
    for (int y = 0; y < kSide; ++y) {
      const auto* own = reinterpret_cast<const unsigned*>(&square[y][0]);
      const auto* other = reinterpret_cast<const unsigned*>(&area[top + y][0]) + left / 4;
#pragma unroll
      for (int word = 0; word < kSide / 4; ++word) {
        const unsigned shifted = __funnelshift_r(other[word], other[word + 1], 8 * (left % 4));
        const unsigned distances = __vabsdiffu4(own[word], shifted);
        own_sum = __dp4a(own[word], kOnes, own_sum);
        other_sum = __dp4a(shifted, kOnes, other_sum);
        squares = __dp4a(distances, distances, squares);
      }
    }
    return denoising::mismatch_of(static_cast<int>(own_sum - other_sum), static_cast<int>(squares),
                                  kSide * kSide);
  }
};

template <class Pass>
__global__ void __launch_bounds__(Pass::kThreads)
    denoise_kernel(const __grid_constant__ denoising::Frame frame) {
  __shared__ typename Pass::Memory memory;
  Pass::run(Threads<Pass::kThreads>(), memory, frame, blockIdx.x, blockIdx.y);
}

struct OnStream {
  template <class Pass>
  void run(const denoising::Frame& frame) const {
    const dim3 grid(blocks_for(frame.size.width, Pass::kWidth), blocks_for(frame.size.height, Pass::kHeight));
    launch(denoise_kernel<Pass>, grid, dim3(Pass::kThreads), 0, stream, frame);
  }

  CudaStream stream;
};

}  // namespace

void denoise(const ImageView& in, const ImageView& out, const DenoiseJob& job, CudaStream stream) {
  denoising::run_passes(denoising::Frame(in, out, job), in.is_gray(), OnStream{stream});
}

}  // namespace camlane::kernels::cuda
