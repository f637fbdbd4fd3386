// The bilateral kernel for any radius, in single precision. A thread slides a window of its rows down each
// column, so a pixel read once serves them all. Shared memory holds as many columns at a time as fit in it.

#include "kernels/bilateral/unrolled.cuh"

namespace camlane::kernels::cuda {
namespace {

constexpr int kBlockX = 32;
constexpr int kBlockY = 4;
constexpr int kRows = 4;
constexpr int kStripColumns = 33;
constexpr int kTileWidth = kBlockX + kStripColumns - 1;

struct LoopedArguments {
  Plane in;
  Plane out;
  Size size;
  int radius;
  float color_scale;
  float space_exponent;
  std::array<std::uint8_t, kMaxBilateralDiameter / 2 + 1> reach;
};

template <int kChannels>
struct Tap {
  static constexpr int kColors = kChannels == 4 ? 3 : 1;

  Tap() = default;
  __device__ __forceinline__ explicit Tap(std::uint32_t stored) : word(stored) {
#pragma unroll
    for (int c = 0; c < kColors; ++c)
      color[c] = kChannels == 4 ? channel_as_float(word, c) : __uint_as_float(word);
  }

  /// What the tile holds for a pixel: colour without alpha, or grey as a scaled float.
  static __device__ __forceinline__ std::uint32_t stored(std::uint32_t pixel, float scale) {
    return kChannels == 4 ? pixel & ~kOpaque : __float_as_uint(channel_as_float(pixel, 0) * scale);
  }

  __device__ __forceinline__ float scaled_distance(std::uint32_t centre, float scale) const {
    if constexpr (kChannels == 1) return color[0] - __uint_as_float(centre);
    const float raised = __uint_as_float(add_distance(word, centre, kCountingFloatBits));
    return fmaf(raised, scale, -kCountingFloat * scale);
  }

  std::uint32_t word;
  std::array<float, kColors> color;
};

template <int kChannels>
struct Sums {
  std::array<float, Tap<kChannels>::kColors> color = {};
  float weight = 0;
};

template <int kChannels>
__device__ __forceinline__ void add_column(const std::uint32_t* top, int dx, int reach,
                                           const Words<kRows>& centre, const LoopedArguments& arguments,
                                           std::array<Sums<kChannels>, kRows>& sums) {
  std::array<Tap<kChannels>, kRows> window;
#pragma unroll
  for (int row = 0; row < kRows - 1; ++row) window[row] = Tap<kChannels>(top[row * kTileWidth]);
  const float across = arguments.space_exponent * static_cast<float>(dx * dx);
  float dy = static_cast<float>(-reach);
  const auto add_step = [&](int turn) {
    window[(turn + kRows - 1) % kRows] = Tap<kChannels>(top[(turn + kRows - 1) * kTileWidth]);
    const float space = fmaf(arguments.space_exponent * dy, dy, across);
    dy += 1.0F;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const Tap<kChannels>& tap = window[(turn + row) % kRows];
      const float distance = tap.scaled_distance(centre[row], arguments.color_scale);
      const float weight = fast_exp2(fmaf(-distance, distance, space));
#pragma unroll
      for (int c = 0; c < tap.kColors; ++c)
        sums[row].color[c] = fmaf(weight, tap.color[c], sums[row].color[c]);
      sums[row].weight += weight;
    }
  };
  int steps = 2 * reach + 1;
  for (; steps > kRows; steps -= kRows, top += kRows * kTileWidth) {
#pragma unroll
    for (int turn = 0; turn < kRows; ++turn) add_step(turn);
  }
  // An odd count leaves one step or three.
  add_step(0);
  if (steps == 3) {
    add_step(1);
    add_step(2);
  }
}

template <int kChannels>
__global__ void __launch_bounds__(kBlockX* kBlockY)
    looped_kernel(const __grid_constant__ LoopedArguments arguments) {
  extern __shared__ std::uint32_t strip[];
  const auto [width, height] = arguments.size;
  const int radius = arguments.radius;
  const int top = blockIdx.y * kBlockY * kRows;
  const int x = blockIdx.x * kBlockX + threadIdx.x;
  const int y = top + threadIdx.y * kRows;
  Words<kRows> original, centre;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    original[row] = load_pixel<kChannels>(arguments.in, min(x, width - 1), min(y + row, height - 1));
    centre[row] = Tap<kChannels>::stored(original[row], arguments.color_scale);
  }
  std::array<Sums<kChannels>, kRows> sums;
  for (int first = -radius; first <= radius; first += kStripColumns) {
    const int columns = min(kStripColumns, radius - first + 1);
    __syncthreads();
    for (int column = threadIdx.x; column < kBlockX + columns - 1; column += kBlockX) {
      const int from_x = reflect(blockIdx.x * kBlockX + first + column, width);
#pragma unroll 4
      for (int row = threadIdx.y; row < kBlockY * kRows + 2 * radius; row += kBlockY) {
        const std::uint32_t pixel =
            load_pixel<kChannels>(arguments.in, from_x, reflect(top - radius + row, height));
        strip[row * kTileWidth + column] = Tap<kChannels>::stored(pixel, arguments.color_scale);
      }
    }
    __syncthreads();
    for (int column = 0; column < columns; ++column) {
      const int reach = arguments.reach[abs(first + column)];
      const std::uint32_t* column_top =
          strip + (threadIdx.y * kRows + radius - reach) * kTileWidth + threadIdx.x + column;
      add_column<kChannels>(column_top, first + column, reach, centre, arguments, sums);
    }
  }
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (x >= width || y + row >= height) return;
    const float scale = 1.0F / (sums[row].weight * (kChannels == 4 ? 1.0F : arguments.color_scale));
    Quad result = {0, 0, 0, original[row] >> 24};
#pragma unroll
    for (int c = 0; c < Tap<kChannels>::kColors; ++c)
      result[c] = round_to_low_byte(sums[row].color[c] * scale);
    store_pixel<kChannels>(arguments.out, x, y + row, pack_low_bytes(result));
  }
}

}  // namespace

void bilateral_looped(const ImageView& in, const ImageView& out, const BilateralParams& params,
                      CudaStream stream) {
  const int radius = params.radius();
  LoopedArguments arguments{
      in.plane(), out.plane(), in.format.size(), radius, params.color_scale(), params.space_exponent(), {}};
  for (int dx = 0; dx <= radius; ++dx) arguments.reach[dx] = window_reach(radius, dx, params.is_square());
  const dim3 grid(blocks_for(in.width(), kBlockX), blocks_for(in.height(), kBlockY * kRows));
  const std::size_t shared_bytes = sizeof(std::uint32_t) * kTileWidth * (kBlockY * kRows + 2 * radius);
  launch(in.is_gray() ? looped_kernel<1> : looped_kernel<4>, grid, dim3(kBlockX, kBlockY), shared_bytes,
         stream, arguments);
}

}  // namespace camlane::kernels::cuda
