#pragma once

// The bilateral kernel for small radii, fully unrolled. Its floor is one hardware exponential per tap, which
// takes as long as eight other instructions. Colour runs in half precision to fit the rest under that floor.

#include "kernels/bilateral/taps.cuh"

namespace camlane::kernels::cuda {

/// Where taps are read from. `unpacked` is shared memory that holds each colour pixel as halves too.
enum class Fetch { shared, unpacked, global, texture };

/// A kernel's compile-time choices. A thread makes `rows` outputs, one below the other.
template <int kChannels, int kRadius, bool kSquare, Fetch kFetch, int kBlockX, int kBlockY, int kRows,
          bool kRolled>
struct UnrolledShape {
  static constexpr int channels = kChannels;
  static constexpr int radius = kRadius;
  static constexpr bool square = kSquare;
  static constexpr Fetch fetch = kFetch;
  static constexpr int block_x = kBlockX;
  static constexpr int block_y = kBlockY;
  static constexpr int rows = kRows;
  /// Columns of one height share their code in a loop, so that the kernel fits the instruction cache.
  static constexpr bool rolled = kRolled;
};

/// A thread's view of the pixels around it.
template <class Shape>
class Neighbours {
  static constexpr bool kTiled = Shape::fetch == Fetch::shared || Shape::fetch == Fetch::unpacked;
  using Stored = std::conditional_t<Shape::fetch == Fetch::unpacked, uint4, std::uint32_t>;

 public:
  __device__ __forceinline__ Neighbours(const UnrolledArguments& arguments, int x, int y)
      : arguments_(arguments), x_(x), y_(y) {
    if constexpr (kTiled) {
      // Each pass loads whole rows, so that a thread keeps its column and only steps its address.
      constexpr int kRowsPerPass = Shape::block_x * Shape::block_y / kTileWidth;
      constexpr int kPasses = blocks_for(Shape::block_y * Shape::rows + 2 * Shape::radius, kRowsPerPass);
      __shared__ Stored tile[kPasses * kRowsPerPass * kTileWidth];
      const unsigned thread = threadIdx.y * Shape::block_x + threadIdx.x;
      if (thread < kRowsPerPass * kTileWidth) {
        const int top = blockIdx.y * Shape::block_y * Shape::rows - Shape::radius;
        const int column =
            mirror(blockIdx.x * Shape::block_x - Shape::radius + thread % kTileWidth, arguments.size.width);
        const int row = top + thread / kTileWidth;
        Words<kPasses> words;
        if (top >= 0 && top + kPasses * kRowsPerPass <= arguments.size.height) {
          Plane at = {arguments.in.row(row) + Shape::channels * column};
#pragma unroll
          for (int pass = 0; pass < kPasses; ++pass, at.data += kRowsPerPass * arguments.in.pitch)
            words[pass] = load_pixel<Shape::channels>(at, 0, 0);
        } else {
#pragma unroll
          for (int pass = 0; pass < kPasses; ++pass)
            words[pass] = load_pixel<Shape::channels>(
                arguments.in, column, mirror(row + pass * kRowsPerPass, arguments.size.height));
        }
#pragma unroll
        for (int pass = 0; pass < kPasses; ++pass) {
          if constexpr (Shape::fetch == Fetch::unpacked) {
            tile[pass * kRowsPerPass * kTileWidth + thread] =
                ReadyPixel(prepared(words[pass])).packed_with(words[pass]);
          } else {
            tile[pass * kRowsPerPass * kTileWidth + thread] = prepared(words[pass]);
          }
        }
      }
      __syncthreads();
      origin_ = tile + (threadIdx.y * Shape::rows + Shape::radius) * kTileWidth + threadIdx.x + Shape::radius;
    }
  }

  __device__ __forceinline__ ReadyPixel operator()(int dx, int dy) const {
    if constexpr (kTiled) return ReadyPixel(origin_[dy * kTileWidth + dx]);
    return ReadyPixel(prepared(read(x_ + dx, y_ + dy)));
  }

  /// One of the thread's own pixels as it came, for its alpha.
  __device__ __forceinline__ std::uint32_t original(int row) const {
    if constexpr (Shape::fetch == Fetch::unpacked) return origin_[row * kTileWidth].w;
    return load_pixel<4>(arguments_.in, x_, min(y_ + row, arguments_.size.height - 1));
  }

 private:
  static constexpr int kTileWidth = Shape::block_x + 2 * Shape::radius;

  __device__ __forceinline__ std::uint32_t read(int x, int y) const {
    x = mirror(x, arguments_.size.width);
    y = mirror(y, arguments_.size.height);
    if constexpr (Shape::fetch == Fetch::texture) return tex2D<std::uint32_t>(arguments_.texture, x, y);
    return load_pixel<Shape::channels>(arguments_.in, x, y);
  }

  __device__ __forceinline__ std::uint32_t prepared(std::uint32_t pixel) const {
    if constexpr (Shape::channels == 4) return prepared_color(pixel);
    return __float_as_uint(channel_as_float(pixel, 0) * arguments_.color_scale);
  }

  const UnrolledArguments& arguments_;
  int x_;
  int y_;
  const Stored* origin_ = nullptr;
};

template <int kReach, bool kCentral>
struct Column {
  static constexpr int reach = kReach;
  static constexpr bool central = kCentral;
};

/// Calls `body(Column, dx, |dx|)` for each column of the window, with its reach as a constant.
template <class Shape, int kFirst = 0, class Body>
__device__ __forceinline__ void for_each_column(const Body& body) {
  constexpr int kReach = window_reach(Shape::radius, kFirst, Shape::square);
  constexpr int kLast = kFirst == 0 ? 0 : last_offset_like(Shape::radius, kFirst, Shape::square);
  constexpr int kUnroll = Shape::rolled && kReach > 0 ? 1 : 2 * kMaxUnrolledRadius;
  if constexpr (kFirst == 0) {
    body(Column<kReach, true>{}, 0, 0);
  } else {
#pragma unroll kUnroll
    for (int i = 2 * kFirst; i < 2 * kLast + 2; ++i)
      body(Column<kReach, false>{}, (i & 1) != 0 ? -(i >> 1) : i >> 1, i >> 1);
  }
  if constexpr (kLast < Shape::radius) for_each_column<Shape, kLast + 1>(body);
}

template <class Shape>
__device__ __forceinline__ Words<Shape::rows> filter_color(const Neighbours<Shape>& pixel,
                                                           const UnrolledArguments& arguments) {
  constexpr int kRows = Shape::rows;
  Words<kRows> centre;
#pragma unroll
  for (int row = 0; row < kRows; ++row) centre[row] = pixel(0, row).word;
  std::array<HalfSums, kRows> total;
  for_each_column<Shape>([&](auto kind, int dx, int across) {
    constexpr int kReach = decltype(kind)::reach;
    // Each column is summed apart, so that rounding errors do not pile up along one long chain.
    // Short ones need not be.
    constexpr bool kChained = Shape::radius <= 2 || kReach == 0;
    std::array<HalfSums, kRows> apart;
    std::array<HalfSums, kRows>& column = kChained ? total : apart;
#pragma unroll
    for (int dy = -kReach; dy <= kReach; ++dy) {
      if (decltype(kind)::central && dy == 0) continue;
#pragma unroll
      for (int row = 0; row < kRows; row += 2) {
        const ReadyPixel upper = pixel(dx, row + dy);
        const ReadyPixel lower = pixel(dx, row + dy + 1);
        const __half2 exponents = exponents_between({upper.word, lower.word}, {centre[row], centre[row + 1]},
                                                    arguments.space[across][dy < 0 ? -dy : dy], arguments);
        column[row].add(upper, fast_exp2(__low2half(exponents)));
        column[row + 1].add(lower, fast_exp2(__high2half(exponents)));
      }
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (!kChained) total[row].add(apart[row]);
    }
  });
#pragma unroll
  for (int row = 0; row < kRows; ++row) centre[row] = total[row].mean_with(ReadyPixel(centre[row]));
  return centre;
}

template <class Shape>
__device__ __forceinline__ Words<Shape::rows> filter_gray(const Neighbours<Shape>& pixel,
                                                          const UnrolledArguments& arguments) {
  constexpr int kRows = Shape::rows;
  std::array<float, kRows> centre, sum, weights;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    centre[row] = __uint_as_float(pixel(0, row).word);
    sum[row] = centre[row];
    weights[row] = 1.0F;
  }
  for_each_column<Shape>([&](auto kind, int dx, int across) {
    constexpr int kReach = decltype(kind)::reach;
#pragma unroll
    for (int dy = -kReach; dy <= kReach; ++dy) {
      if (decltype(kind)::central && dy == 0) continue;
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const float value = __uint_as_float(pixel(dx, row + dy).word);
        // Always lower minus upper, so that two of this thread's pixels share one weight.
        const float distance = dy > 0 ? value - centre[row] : centre[row] - value;
        const float weight =
            fast_exp2(fmaf(-distance, distance, __uint_as_float(arguments.space[across][dy < 0 ? -dy : dy])));
        sum[row] = fmaf(weight, value, sum[row]);
        weights[row] += weight;
      }
    }
  });
  Words<kRows> result;
#pragma unroll
  for (int row = 0; row < kRows; ++row)
    result[row] = round_to_low_byte(__fdividef(sum[row], weights[row] * arguments.color_scale));
  return result;
}

template <class Shape>
__global__ void __launch_bounds__(Shape::block_x* Shape::block_y)
    unrolled_kernel(const __grid_constant__ UnrolledArguments arguments) {
  const int x = blockIdx.x * Shape::block_x + threadIdx.x;
  const int y = (blockIdx.y * Shape::block_y + threadIdx.y) * Shape::rows;
  const Neighbours<Shape> pixel(arguments, x, y);
  if (x >= arguments.size.width || y >= arguments.size.height) return;
  Words<Shape::rows> result;
  if constexpr (Shape::channels == 4) {
    Words<Shape::rows> original;
#pragma unroll
    for (int row = 0; row < Shape::rows; ++row) original[row] = pixel.original(row);
    result = filter_color(pixel, arguments);
#pragma unroll
    for (int row = 0; row < Shape::rows; ++row)
      result[row] = __byte_perm(result[row], original[row], kColorsThenAlpha);
  } else {
    result = filter_gray(pixel, arguments);
  }
#pragma unroll
  for (int row = 0; row < Shape::rows; ++row) {
    if (y + row < arguments.size.height) store_pixel<Shape::channels>(arguments.out, x, y + row, result[row]);
  }
}

template <class Shape>
void launch_unrolled(const UnrolledArguments& arguments, CudaStream stream) {
  const dim3 grid(blocks_for(arguments.size.width, Shape::block_x),
                  blocks_for(arguments.size.height, Shape::block_y * Shape::rows));
  launch(unrolled_kernel<Shape>, grid, dim3(Shape::block_x, Shape::block_y), 0, stream, arguments);
}

}  // namespace camlane::kernels::cuda
