#pragma once

// The bilateral kernel for small colour discs. It works out each weight once, for both of its pixels. A
// thread owns a short column. It weighs that against each column to its right, keeps its own sums, and hands
// the other column's to the thread that owns it.

#include "kernels/bilateral/taps.cuh"

namespace camlane::kernels::cuda {

/// Fewer rows share fewer weights, and more do not fit the registers.
inline constexpr int kSymmetricRows = 6;
inline constexpr int kSymmetricThreads = 128;

/// The threads at a block's two ends lack neighbours, and only serve the others.
CAMLANE_HOST_DEVICE constexpr int symmetric_width(int radius) { return kSymmetricThreads - 2 * radius; }

template <int kRadius>
class SymmetricColumn {
  static constexpr int kRows = kSymmetricRows;
  static constexpr int kPitch = kSymmetricThreads;

 public:
  struct Memory {
    /// Only the window's middle column is as tall as the disc. The last threads read on into the next row.
    uint4 tile[(kRows + 2 * kRadius - 2) * kPitch + kRadius];
    /// Sums on their way to their owners, two rows in each. The columns take the two sets in turn.
    uint4 handed[2][kRows / 2][kPitch + kRadius];
  };

  __device__ __forceinline__ SymmetricColumn(const UnrolledArguments& arguments, Memory& memory, int x,
                                             int top)
      : arguments_(arguments), memory_(memory) {
    constexpr int kTall = kRows + 2 * kRadius;
    const int column = mirror(x, arguments.size.width);
    Words<kTall> pixels;
    if (top >= kRadius && top + kRows + kRadius <= arguments.size.height) {
      Plane at = {arguments.in.row(top - kRadius) + 4 * column};
#pragma unroll
      for (int i = 0; i < kTall; ++i, at.data += arguments.in.pitch) pixels[i] = load_pixel<4>(at, 0, 0);
    } else {
#pragma unroll
      for (int i = 0; i < kTall; ++i)
        pixels[i] = load_pixel<4>(arguments.in, column, mirror(top - kRadius + i, arguments.size.height));
    }
#pragma unroll
    for (int i = 0; i < kTall; ++i) {
      own_[i] = ReadyPixel(prepared_color(pixels[i]));
      if (i > 0 && i < kTall - 1) stored(0, i - kRadius) = own_[i].packed_with(pixels[i]);
    }
  }

  /// Takes in the columns from `kFirst` outward. The whole block calls it.
  template <int kFirst = 0>
  __device__ __forceinline__ void weigh_columns() {
    constexpr int kLast = kFirst == 0 ? 0 : last_offset_like(kRadius, kFirst, false);
    // Columns of one height share their code, so that the kernel fits the instruction cache.
#pragma unroll 1
    for (int dx = kFirst; dx <= kLast; ++dx) {
      weigh_column<window_reach(kRadius, kFirst, false), kFirst == 0>(dx);
      __syncthreads();
    }
    if constexpr (kLast < kRadius) weigh_columns<kLast + 1>();
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t result(int row) const {
    HalfSums sums = total_[row];
    sums.add(handed(kRadius, row));
    return __byte_perm(sums.mean_with(own(row)), stored(0, row).w, kColorsThenAlpha);
  }

 private:
  static __device__ __forceinline__ constexpr bool is_output(int row) { return row >= 0 && row < kRows; }

  __device__ __forceinline__ uint4& stored(int dx, int row) const {
    return memory_.tile[(row + kRadius - 1) * kPitch + threadIdx.x + dx];
  }

  __device__ __forceinline__ const ReadyPixel& own(int row) const { return own_[row + kRadius]; }

  /// What the thread `dx` to the left has found for this row.
  __device__ __forceinline__ HalfSums handed(int dx, int row) const {
    const uint4 both = memory_.handed[dx & 1][row / 2][threadIdx.x];
    return row % 2 == 0 ? HalfSums{as_half2(both.x), as_half2(both.y)}
                        : HalfSums{as_half2(both.z), as_half2(both.w)};
  }

  __device__ __forceinline__ void hand_over(int dx, const std::array<HalfSums, kRows>& sums) {
#pragma unroll
    for (int row = 0; row < kRows; row += 2) {
      memory_.handed[dx & 1][row / 2][threadIdx.x + dx] = {
          bits_of(sums[row].red_green), bits_of(sums[row].blue_weight), bits_of(sums[row + 1].red_green),
          bits_of(sums[row + 1].blue_weight)};
    }
  }

  template <int kReach, bool kCentral>
  __device__ __forceinline__ void weigh_column(int dx) {
    // Each column is summed apart, so that rounding errors do not pile up along one long chain.
    std::array<HalfSums, kRows> ours;
    std::array<HalfSums, kRows> theirs;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (dx > 1) ours[row] = handed(dx - 1, row);
    }
    const auto other = [&](int row) { return kCentral ? own(row) : ReadyPixel(stored(dx, row)); };
    constexpr int kRim = 2 * blocks_for(kReach, 2);
#pragma unroll
    for (int upper = -kRim; upper < kRows + kRim; upper += 2) {
#pragma unroll
      for (int dy = kCentral ? 1 : -kReach; dy <= kReach; ++dy) {
        const auto counts = [&](int row) { return is_output(row) || is_output(row + dy); };
        if (!counts(upper) && !counts(upper + 1)) continue;
        // A row that nobody needs may lie outside the tile, so its partner stands in for it.
        const int first = counts(upper) ? upper : upper + 1;
        const int second = counts(upper + 1) ? upper + 1 : upper;
        const __half2 exponents = exponents_between({own(first).word, own(second).word},
                                                    {other(first + dy).word, other(second + dy).word},
                                                    arguments_.space[dx][dy < 0 ? -dy : dy], arguments_);
        const auto share = [&](int row, __half exponent) {
          const __half weight = fast_exp2(exponent);
          if (is_output(row)) ours[row].add(other(row + dy), weight);
          if (is_output(row + dy)) (kCentral ? ours : theirs)[row + dy].add(own(row), weight);
        };
        share(upper, __low2half(exponents));
        share(upper + 1, __high2half(exponents));
      }
    }
    if constexpr (kCentral) {
      total_ = ours;
    } else {
      hand_over(dx, theirs);
#pragma unroll
      for (int row = 0; row < kRows; ++row) total_[row].add(ours[row]);
    }
  }

  const UnrolledArguments& arguments_;
  Memory& memory_;
  std::array<ReadyPixel, kRows + 2 * kRadius> own_;
  std::array<HalfSums, kRows> total_;
};

/// With fewer on a multiprocessor, their waits would show.
CAMLANE_HOST_DEVICE constexpr int symmetric_blocks_at_once(int radius) { return radius == 2 ? 6 : 4; }

template <int kRadius>
__global__ void __launch_bounds__(kSymmetricThreads, symmetric_blocks_at_once(kRadius))
    symmetric_kernel(const __grid_constant__ UnrolledArguments arguments) {
  __shared__ typename SymmetricColumn<kRadius>::Memory memory;
  const int place = static_cast<int>(threadIdx.x) - kRadius;
  const int x = static_cast<int>(blockIdx.x) * symmetric_width(kRadius) + place;
  const int top = static_cast<int>(blockIdx.y) * kSymmetricRows;
  SymmetricColumn<kRadius> column(arguments, memory, x, top);
  column.weigh_columns();
  if (place < 0 || place >= symmetric_width(kRadius) || x >= arguments.size.width) return;
  const auto store = [&](int rows) {
#pragma unroll
    for (int row = 0; row < kSymmetricRows; ++row) {
      if (row < rows) store_pixel<4>(arguments.out, x, top + row, column.result(row));
    }
  };
  // Twice, so that a whole column has no branches between its rows.
  if (top + kSymmetricRows <= arguments.size.height) return store(kSymmetricRows);
  store(arguments.size.height - top);
}

/// Whether its shared memory holds that many blocks.
template <int kRadius>
bool gpu_suits_symmetric() {
  int gpu = 0;
  int shared_bytes = 0;
  check_cuda(cudaGetDevice(&gpu), "describing a GPU");
  check_cuda(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, gpu),
             "describing a GPU");
  constexpr int kBlockBytes = sizeof(typename SymmetricColumn<kRadius>::Memory);
  return shared_bytes >= symmetric_blocks_at_once(kRadius) * kBlockBytes;
}

template <int kRadius>
void launch_symmetric(const UnrolledArguments& arguments, CudaStream stream) {
  const dim3 grid(blocks_for(arguments.size.width, symmetric_width(kRadius)),
                  blocks_for(arguments.size.height, kSymmetricRows));
  launch(symmetric_kernel<kRadius>, grid, dim3(kSymmetricThreads), 0, stream, arguments);
}

}  // namespace camlane::kernels::cuda
