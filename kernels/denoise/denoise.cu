#include "kernels/chain.cuh"
#include "kernels/denoise/sequence.hpp"
#include "kernels/denoise/spatial.cuh"
#include "kernels/denoise/temporal.cuh"

namespace camlane::kernels::cuda {
namespace {

__device__ __forceinline__ int sum_over_warp(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kWholeWarp, value);
#else
  return sum_over_lanes<kWarp>(value);
#endif
}

/// The GPU's team: one block, with the pass's memory shared.
template <int kThreads>
struct Threads {
  /// The sizes are constants, so this unrolls. A thread keeps its column, and steps down it.
  template <class Body>
  __device__ __forceinline__ void each(int width, int height, const Body& body) const {
    const int rows = blocks_for(height, kThreads / width);
    const int parts = blocks_for(height, rows);
    const int x = threadIdx.x % width;
    const int part = threadIdx.x / width;
    if (parts * width == kThreads || part < parts) {
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        const int first = row * parts;
        if (first + parts <= height || first + part < height) body(x, first + part);
      }
    }
    __syncthreads();
  }

  template <class Body>
  __device__ __forceinline__ void each_within(Size whole, Size part, const Body& body) const {
    each(whole.width, whole.height, [&](int x, int y) {
      if (x < part.width && y < part.height) body(x, y);
    });
  }

  template <class Body>
  __device__ __forceinline__ void each_counting(int width, int height, const Body& body) const {
#pragma unroll 2
    for (int i = threadIdx.x; i < width * height; i += kThreads) body(i % width, i / width);
    __syncthreads();
  }

  __device__ __forceinline__ void count(int& bin) const { atomicAdd(&bin, 1); }

  template <int kTerms, class Term>
  __device__ __forceinline__ std::array<int, kTerms> sum(int width, int height, const Term& term) const {
    static_assert(kThreads == kWarp);
    std::array<int, kTerms> sums = {};
    each(width, height, [&](int x, int y) {
      const std::array<int, kTerms> terms = term(x, y);
      for (int i = 0; i < kTerms; ++i) sums[i] += terms[i];
    });
    for (int i = 0; i < kTerms; ++i) sums[i] = sum_over_warp(sums[i]);
    return sums;
  }

  /// A thread takes four rows of the square, four bytes at a time, for one shift across and all those down.
  template <int kSide, int kReach>
  __device__ __forceinline__ std::uint32_t best_fit(const denoising::Search<kSide, kReach>& search) const {
    constexpr int kRows = 4;
    constexpr int kParts = kSide / kRows;
    constexpr int kWords = kSide / 4;
    constexpr int kShifts = denoising::Search<kSide, kReach>::kShiftsInRow;
    constexpr unsigned kOnes = 0x01010101U;
    static_assert(kThreads == kWarp && kParts * kShifts <= kWarp);
    const int first_row = threadIdx.x % kParts * kRows;
    const int left = min(threadIdx.x / kParts, kShifts - 1);
    std::array<Words<kWords>, kRows> own;
    unsigned own_sum = 0;
#pragma unroll
    for (int i = 0; i < kRows * kWords; ++i) {
      own[i / kWords][i % kWords] = reinterpret_cast<const unsigned*>(&search.square[first_row][0])[i];
      own_sum = __dp4a(own[i / kWords][i % kWords], kOnes, own_sum);
    }
    Words<kShifts> squares = {};
    // Of all the area's rows before each.
    Words<kShifts + kRows> sums = {};
#pragma unroll
    for (int y = 0; y < kShifts + kRows - 1; ++y) {
      const auto* other = reinterpret_cast<const unsigned*>(&search.area[first_row + y][0]) + left / 4;
      sums[y + 1] = sums[y];
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        const unsigned shifted = __funnelshift_r(other[word], other[word + 1], 8 * (left % 4));
        sums[y + 1] = __dp4a(shifted, kOnes, sums[y + 1]);
#pragma unroll
        for (int row = 0; row < kRows; ++row) {
          if (y - row < 0 || y - row >= kShifts) continue;
          const unsigned distances = __vabsdiffu4(own[row][word], shifted);
          squares[y - row] = __dp4a(distances, distances, squares[y - row]);
        }
      }
    }
    std::uint32_t lowest = UINT32_MAX;
#pragma unroll
    for (int top = 0; top < kShifts; ++top) {
      const int sum = sum_over_lanes<kParts>(static_cast<int>(own_sum - sums[top + kRows] + sums[top]));
      lowest = min(lowest, search.key_of(left, top, sum, sum_over_lanes<kParts>(squares[top])));
    }
    lowest = lowest_in_warp<kParts>(lowest);
    __syncthreads();
    return lowest;
  }
};

template <class Pass>
__global__ void __launch_bounds__(Pass::kThreads)
    denoise_kernel(const __grid_constant__ denoising::Frame frame) {
  __shared__ typename Pass::Memory memory;
  wait_for_turn();
  Pass::run(Threads<Pass::kThreads>(), memory, frame, blockIdx.x, blockIdx.y);
}

struct OnStream {
  template <class Pass>
  void run(const denoising::Frame& frame) const {
    const dim3 grid(blocks_for(frame.size.width, Pass::kWidth), blocks_for(frame.size.height, Pass::kHeight));
    chain.launch(denoise_kernel<Pass>, grid, dim3(Pass::kThreads), frame);
  }

  template <int kChannels>
  void update_history(const denoising::Frame& frame) const {
    update_by_columns<kChannels>(frame, chain);
  }

  template <int kChannels, int kPass>
  void smooth(const denoising::Frame& frame) const {
    smooth_as_twins<kChannels, kPass>(frame, chain);
  }

  KernelChain& chain;
};

}  // namespace

void denoise(const ImageView& in, const ImageView& out, const DenoiseJob& job, CudaStream stream) {
  KernelChain chain(stream);
  denoising::run_passes(denoising::Frame(in, out, job), in.is_gray(), OnStream{chain});
}

}  // namespace camlane::kernels::cuda
