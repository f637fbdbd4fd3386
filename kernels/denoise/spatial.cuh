#pragma once

#include "kernels/chain.cuh"
#include "kernels/denoise/passes.hpp"
#include "kernels/fast_math.cuh"

// The GPU's smoothing passes: the arithmetic of spatial_cpu.hpp, in half precision and on two pixels at once.
namespace camlane::kernels::cuda {

/// Colours as a brightness and two differences, scaled so that their squared distance is the variance at
/// which a neighbour counts for nothing. They count from mid-grey, where halves are finest.
class ColorAxes {
 public:
  __device__ __forceinline__ explicit ColorAxes(float noise_variance)
      : unit_(rsqrtf(denoising::kTolerance * noise_variance)) {}

  [[nodiscard]] __device__ __forceinline__ denoising::Rgb from_rgb(const denoising::Rgb& rgb) const {
    const float outer = rgb[0] + rgb[2];
    return {scale(0) * (outer + rgb[1] - 3 * kMidGray), scale(1) * (rgb[0] - rgb[2]),
            scale(2) * (outer - 2 * rgb[1])};
  }

  /// From 0 to 1.
  [[nodiscard]] __device__ __forceinline__ denoising::Rgb to_rgb(const denoising::Rgb& color) const {
    const float mean = kMidGray / 255 + color[0] * per_scale_[0];
    const float redder = color[1] * per_scale_[1];
    const float outer = color[2] * per_scale_[2];
    return {mean + outer + redder, mean - 2 * outer, mean + outer - redder};
  }

 private:
  static constexpr float kMidGray = 128;

  /// The axes (1, 1, 1), (1, 0, -1) and (1, -2, 1) are at right angles, and these are their squared lengths.
  static __device__ __forceinline__ float squared_length(int axis) {
    return axis == 0 ? 3 : (axis == 1 ? 2 : 6);
  }

  [[nodiscard]] __device__ __forceinline__ float scale(int axis) const {
    return unit_ * sqrtf((axis == 0 ? 1 + denoising::kBrightnessEmphasis : 1) / squared_length(axis));
  }

  [[nodiscard]] __device__ __forceinline__ float per_scale(int axis) const {
    return fast_reciprocal(255 * squared_length(axis) * scale(axis));
  }

  float unit_;
  std::array<float, 3> per_scale_ = {per_scale(0), per_scale(1), per_scale(2)};
};

/// The estimates of two pixels, on those axes.
struct alignas(16) TwinEstimate {
  std::array<__half2, 3> color;
  __half2 variance;

  static __device__ __forceinline__ TwinEstimate of(const denoising::Estimate& first,
                                                    const denoising::Estimate& second,
                                                    const ColorAxes& axes) {
    const denoising::Rgb a = axes.from_rgb(first.color);
    const denoising::Rgb b = axes.from_rgb(second.color);
    return {{__floats2half2_rn(a[0], b[0]), __floats2half2_rn(a[1], b[1]), __floats2half2_rn(a[2], b[2])},
            __floats2half2_rn(first.variance, second.variance)};
  }

  /// Between the passes, a pixel is its four halves in two words.
  static __device__ __forceinline__ TwinEstimate of(Words<2> first, Words<2> second) {
    const auto lows = [&](int word) { return __lows2half2(as_half2(first[word]), as_half2(second[word])); };
    const auto highs = [&](int word) { return __highs2half2(as_half2(first[word]), as_half2(second[word])); };
    return {{lows(0), highs(0), lows(1)}, highs(1)};
  }

  [[nodiscard]] __device__ __forceinline__ Words<2> words(int twin) const {
    const auto word = [&](__half2 a, __half2 b) {
      return bits_of(twin == 0 ? __lows2half2(a, b) : __highs2half2(a, b));
    };
    return {word(color[0], color[1]), word(color[2], variance)};
  }

  /// With the alpha of `original`.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t pixel(int twin, const ColorAxes& axes,
                                                               std::uint32_t original) const {
    const auto own = [&](int c) { return twin == 0 ? __low2float(color[c]) : __high2float(color[c]); };
    const denoising::Rgb rgb = axes.to_rgb({own(0), own(1), own(2)});
    const auto level = [&](int c) { return round_to_low_byte(255 * __saturatef(rgb[c])); };
    return __byte_perm(__byte_perm(level(0), level(1), kBytes<0, 4>),
                       __byte_perm(level(2), original, kBytes<0, 7>), kLowHalves);
  }
};

/// Within 0.3%. Taking a half's bits from a constant negates its exponent, and one Newton step does the rest.
__device__ __forceinline__ __half2 rough_reciprocal(__half2 value) {
  const __half2 guess = as_half2(0x779E779EU - bits_of(value));
  return __hmul2(guess, __hfma2(__hneg2(value), guess, __float2half2_rn(2.002F)));
}

/// `neighbor(column, row)` gives the estimates at -1 to 1 steps from the middle.
template <class Neighbor>
__device__ __forceinline__ TwinEstimate smoothed_twins(const Neighbor& neighbor) {
  const TwinEstimate own = neighbor(0, 0);
  std::array<__half2, 3> pull = {as_half2(0), as_half2(0), as_half2(0)};
  __half2 weights = __float2half2_rn(1);
  __half2 variance = own.variance;
#pragma unroll
  for (int place = 0; place < 9; ++place) {
    const int column = place % 3 - 1;
    const int row = place / 3 - 1;
    if (column == 0 && row == 0) continue;
    const TwinEstimate other = neighbor(column, row);
    const __half2 both = __hadd2(own.variance, other.variance);
    std::array<__half2, 3> step;
    __half2 unexplained = both;
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      step[c] = __hsub2(other.color[c], own.color[c]);
      unexplained = __hfma2(__hneg2(step[c]), step[c], unexplained);
    }
    const __half2 per_variance = rough_reciprocal(both);
    const __half2 likeness = __hmul2_sat(unexplained, per_variance);
    const float most =
        denoising::kNeighborWeight * (column != 0 && row != 0 ? denoising::kNeighborWeight : 1);
    const __half2 share = __hmul2(per_variance, __hmul2(own.variance, __float2half2_rn(2 * most)));
    const __half2 weight = __hmul2(__hmul2(likeness, likeness), share);
#pragma unroll
    for (int c = 0; c < 3; ++c) pull[c] = __hfma2(weight, step[c], pull[c]);
    weights = __hadd2(weights, weight);
    variance = __hfma2(weight, __hmul2(weight, other.variance), variance);
  }
  const __half2 share = rough_reciprocal(weights);
  return {{__hfma2(share, pull[0], own.color[0]), __hfma2(share, pull[1], own.color[1]),
           __hfma2(share, pull[2], own.color[2])},
          __hmul2(__hmul2(share, share), variance)};
}

/// A block's tile has two parts, one above the other, and each gives one of the twins.
inline constexpr int kTwinWidth = 32;
inline constexpr int kTwinThreadsDown = 4;
inline constexpr int kTwinRows = 4;
inline constexpr int kTwinHeight = kTwinThreadsDown * kTwinRows;
inline constexpr int kTwinThreads = kTwinWidth * kTwinThreadsDown;

template <int kStep>
using TwinTile = denoising::Tile<TwinEstimate, kTwinWidth + 2 * kStep, kTwinHeight + 2 * kStep>;

/// Fills the block's tile, with a rim of one step, from `twins_at(u, upper_v, lower_v)`.
template <int kStep, class TwinsAt>
__device__ __forceinline__ void load_twins(TwinTile<kStep>& tile, Size picture, const TwinsAt& twins_at) {
  using denoising::clamped;
  constexpr int kWidth = kTwinWidth + 2 * kStep;
  constexpr int kPlaces = kWidth * (kTwinHeight + 2 * kStep);
  constexpr int kRounds = blocks_for(kPlaces, kTwinThreads);
  const int left = static_cast<int>(blockIdx.x) * kTwinWidth - kStep;
  const int top = static_cast<int>(blockIdx.y) * 2 * kTwinHeight - kStep;
  const auto place_in = [](int round) {
    return round * kTwinThreads + threadIdx.y * kTwinWidth + threadIdx.x;
  };
  // All are read before any is stored, to keep the loads in flight.
  std::array<TwinEstimate, kRounds> loaded;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    const int u = left + static_cast<int>(place_in(round) % kWidth);
    const int v = top + static_cast<int>(place_in(round) / kWidth);
    loaded[round] = twins_at(clamped(u, picture.width), clamped(v, picture.height),
                             clamped(v + kTwinHeight, picture.height));
  }
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    if (place_in(round) < kPlaces) (&tile[0][0])[place_in(round)] = loaded[round];
  }
  __syncthreads();
}

/// The second bound only limits the registers.
template <int kChannels, int kPass>
__global__ void __launch_bounds__(kTwinThreads, 8)
    smooth_kernel(const __grid_constant__ denoising::Frame frame) {
  using namespace denoising;
  constexpr int kStep = 1 << kPass;
  constexpr bool kIsLast = kPass + 1 == kSpatialPasses;
  __shared__ TwinTile<kStep> tile;
  wait_for_turn();
  const Estimates from = frame.smoothing_input(kPass);
  const NoiseLevel noise = *frame.noise;
  const ColorAxes axes(noise.variance);
  if constexpr (kPass > 0) {
    load_twins<kStep>(tile, frame.size, [&](int u, int upper, int lower) {
      return TwinEstimate::of(from.words.load(u, upper), from.words.load(u, lower));
    });
  } else if (noise.is_fresh) {
    load_twins<kStep>(tile, frame.size, [&](int u, int upper, int lower) {
      return TwinEstimate::of(as_taken<kChannels>(frame, u, upper), as_taken<kChannels>(frame, u, lower),
                              axes);
    });
  } else {
    load_twins<kStep>(tile, frame.size, [&](int u, int upper, int lower) {
      return TwinEstimate::of(from.load(u, upper), from.load(u, lower), axes);
    });
  }

  const int u = blockIdx.x * kTwinWidth + threadIdx.x;
  const int top = blockIdx.y * 2 * kTwinHeight;
  if (u >= frame.size.width) return;
  // A thread's rows lie a step apart, so that they share neighbours.
  static_assert(kTwinThreadsDown % kStep == 0);
  const int first = threadIdx.y / kStep * kStep * kTwinRows + threadIdx.y % kStep;
  const auto row_of = [&](int i, int twin) { return top + first + i * kStep + twin * kTwinHeight; };
  std::array<Words<2>, kTwinRows> originals = {};
  if constexpr (kIsLast && kChannels == 4) {
#pragma unroll
    for (int i = 0; i < 2 * kTwinRows; ++i)
      originals[i / 2][i % 2] = word_at(frame.in, u, min(row_of(i / 2, i % 2), frame.size.height - 1));
  }
#pragma unroll
  for (int i = 0; i < kTwinRows; ++i) {
    const TwinEstimate twins = smoothed_twins([&](int column, int row) {
      return tile[first + (i + row + 1) * kStep][threadIdx.x + (column + 1) * kStep];
    });
#pragma unroll
    for (int twin = 0; twin < 2; ++twin) {
      const int v = row_of(i, twin);
      if (v >= frame.size.height) continue;
      if constexpr (kIsLast) {
        store_pixel<kChannels>(frame.out, u, v, twins.pixel(twin, axes, originals[i][twin]));
      } else {
        const auto [colors, rest] = twins.words(twin);
        frame.smoothing_input(kPass + 1).words.store(u, v, colors, rest);
      }
    }
  }
  if (kPass == 0 && noise.is_fresh) {
    // The history starts again, from this frame alone.
#pragma unroll 1
    for (int v = top + threadIdx.y; v < min(top + 2 * kTwinHeight, frame.size.height); v += kTwinThreadsDown)
      frame.history.store(u, v, as_taken<kChannels>(frame, u, v));
  }
}

template <int kChannels, int kPass>
void smooth_as_twins(const denoising::Frame& frame, KernelChain& chain) {
  const dim3 grid(blocks_for(frame.size.width, kTwinWidth), blocks_for(frame.size.height, 2 * kTwinHeight));
  chain.launch(smooth_kernel<kChannels, kPass>, grid, dim3(kTwinWidth, kTwinThreadsDown), frame);
}

}  // namespace camlane::kernels::cuda
