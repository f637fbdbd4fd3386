#pragma once

#include "kernels/chain.cuh"
#include "kernels/denoise/temporal.hpp"
#include "kernels/fast_math.cuh"

// The GPU's pass that adds a frame to the history. A warp takes a block, and each lane goes down one column
// of it or of its rim. Sums down a column stay in registers, and sums across are shuffles.
namespace camlane::kernels::cuda {

/// A weighted sum of the last `kLength` values that it was given. It keeps the sums that are under way, so no
/// value has to be moved along.
template <class Number, int kLength>
class RunningSum {
 public:
  /// `add(sum, i)` gives `sum` plus the newest value as it counts in place `i`. The oldest is in place 0.
  template <class Add>
  __device__ __forceinline__ Number next(const Add& add) {
    const Number whole = add(partial_[kLength - 2], kLength - 1);
#pragma unroll
    for (int i = kLength - 2; i > 0; --i) partial_[i] = add(partial_[i - 1], i);
    partial_[0] = add(Number{}, 0);
    return whole;
  }

 private:
  std::array<Number, kLength - 1> partial_ = {};
};

/// The history at the place where a lane's pixels were, row after row.
template <bool kInterpolated>
class MovedColumn {
 public:
  /// `x` and `top` are where the first lane starts. The whole warp calls it.
  __device__ __forceinline__ MovedColumn(const denoising::Frame& frame, const denoising::Match& match, int x,
                                         int top)
      : frame_(frame) {
    using namespace denoising;
    constexpr int kBefore = kInterpolated ? kTapsBefore : 0;
    constexpr int kColumns = kBlockWithRim + (kInterpolated ? kTaps - 1 : 0);
    const float left = floorf(match.x);
    const float up = floorf(match.y);
    x_ = clamped(x + static_cast<int>(left) - kBefore + min(threadIdx.x, kColumns - 1), frame.size.width);
    y_ = top + static_cast<int>(up) - kBefore;
    if constexpr (kInterpolated) {
      const float own_tap = lanczos(threadIdx.x % kTaps, threadIdx.x < kTaps ? match.x - left : match.y - up);
#pragma unroll
      for (int tap = 0; tap < kTaps; ++tap) {
        across_[tap] = __shfl_sync(kWholeWarp, own_tap, tap);
        down_[tap] = __shfl_sync(kWholeWarp, own_tap, kTaps + tap);
      }
      across_ = normalized(across_);
      down_ = normalized(down_);
#pragma unroll
      for (int row = 0; row < kTaps - 1; ++row) moved_down(read());
    }
  }

  /// Apart from `moved`, so that several rows can be on their way at once.
  __device__ __forceinline__ Words<2> read() {
    return frame_.earlier.words.load(x_, denoising::clamped(y_++, frame_.size.height));
  }

  /// The whole warp calls it.
  __device__ __forceinline__ denoising::Rgb moved(Words<2> words) {
    if constexpr (!kInterpolated) return denoising::Estimates::unpacked(words).color;
    denoising::Rgb color = moved_down(words);
#pragma unroll
    for (float& level : color) {
      float sum = across_[0] * level;
#pragma unroll
      for (int tap = 1; tap < denoising::kTaps; ++tap)
        sum += across_[tap] * __shfl_down_sync(kWholeWarp, level, tap);
      level = sum;
    }
    return color;
  }

 private:
  __device__ __forceinline__ denoising::Rgb moved_down(Words<2> words) {
    denoising::Rgb color = denoising::Estimates::unpacked(words).color;
#pragma unroll
    for (int c = 0; c < 3; ++c)
      color[c] = sums_[c].next([&](float sum, int tap) { return sum + down_[tap] * color[c]; });
    return color;
  }

  const denoising::Frame& frame_;
  int x_;
  int y_;
  denoising::Taps across_;
  denoising::Taps down_;
  std::array<RunningSum<float, denoising::kTaps>, 3> sums_;
};

/// The change in the window whose last row it was given, summed in half precision.
class ChangeWindow {
 public:
  __device__ __forceinline__ void add_row(const denoising::Rgb& change, float squares) {
    const std::array row = {__floats2half2_rn(change[0], change[1]),
                            __floats2half2_rn(change[2], squares * (1 / (kPixels * kSquaresUnit)))};
#pragma unroll
    for (int i = 0; i < 2; ++i)
      columns_[i] =
          sums_[i].next([&](__half2 sum, int place) { return place == 0 ? row[i] : __hadd2(sum, row[i]); });
  }

  struct Means {
    float texture;
    float shade;
  };

  /// Around this lane's column. The whole warp calls it.
  [[nodiscard]] __device__ __forceinline__ Means means() const {
    const auto across = [](__half2 column) {
      static_assert(denoising::kWindow == 5);
      const __half2 two = __hadd2(column, __shfl_down_sync(kWholeWarp, column, 1));
      const __half2 four = __hadd2(two, __shfl_up_sync(kWholeWarp, two, 2));
      return __half22float2(__hadd2(four, __shfl_down_sync(kWholeWarp, column, 2)));
    };
    const auto [red, green] = across(columns_[0]);
    const auto [blue, texture] = across(columns_[1]);
    return {texture * kSquaresUnit, (red * red + green * green + blue * blue) * (1 / (kPixels * kPixels))};
  }

 private:
  static constexpr float kPixels = denoising::kWindow * denoising::kWindow;
  /// Keeps the largest change within a half's range.
  static constexpr float kSquaresUnit = 16;

  std::array<RunningSum<__half2, denoising::kWindow>, 2> sums_;
  std::array<__half2, 2> columns_;
};

/// Not `clamped(index, count) == index`, which CUDA 13.0 compiles wrongly for SM 90.
__device__ __forceinline__ bool lies_in(int index, int count) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

/// What a lane keeps of a pixel until the rows of its window have come.
struct ChangedPixel {
  denoising::Estimate taken;
  denoising::Rgb change;
  float squares;
  /// Of the history.
  float brightness;
};

/// The squared steps to the four corners around the middle one of three rows. The whole warp calls it.
__device__ __forceinline__ float corner_slopes(float above, float middle, float below) {
  float slopes = 0;
#pragma unroll
  for (const float row : {above, below}) {
    const float left = __shfl_up_sync(kWholeWarp, row, 1) - middle;
    const float right = __shfl_down_sync(kWholeWarp, row, 1) - middle;
    slopes += left * left + right * right;
  }
  return slopes;
}

template <int kChannels, bool kInterpolated>
__device__ __forceinline__ void update_block(const denoising::Frame& frame,
                                             const denoising::BlockUpdate& update, int column, int row) {
  using namespace denoising;
  constexpr int kRowsAtOnce = 4;
  static_assert(kBlockWithRim % kRowsAtOnce == 0);
  const int left = kBlock * column - kRim;
  const int top = kBlock * row - kRim;
  const int x = left + min(threadIdx.x, kBlockWithRim - 1);
  const bool is_inside = x >= left + kRim && x < min(left + kRim + kBlock, frame.size.width);
  const int u = clamped(x, frame.size.width);
  const int earlier_u = x + update.nearest.x;
  const bool is_surveyed = frame.is_surveyed(column, row);

  MovedColumn<kInterpolated> history(frame, update.match, left, top);
  ChangeWindow window;
  // The newest row first.
  std::array<ChangedPixel, kRim + 2> recent = {};
  float textures = 0;
  float shades = 0;
  float says = 0;
#pragma unroll 1
  for (int first = top; first < top + kBlockWithRim; first += kRowsAtOnce) {
    std::array<Words<2>, kRowsAtOnce> earlier;
    Words<kRowsAtOnce> pixels;
    std::array<float, kRowsAtOnce> variances;
#pragma unroll
    for (int i = 0; i < kRowsAtOnce; ++i) {
      earlier[i] = history.read();
      const int v = clamped(first + i, frame.size.height);
      pixels[i] = kChannels == 4 ? word_at(frame.in, u, v) : load_pixel<1>(frame.in, u, v);
      const int earlier_v = first + i - kRim + update.nearest.y;
      const bool was_seen = lies_in(earlier_u, frame.size.width) && lies_in(earlier_v, frame.size.height);
      variances[i] =
          frame.earlier.load(clamped(earlier_u, frame.size.width), clamped(earlier_v, frame.size.height))
              .variance +
          (was_seen ? 0 : kUnknown);
    }
#pragma unroll
    for (int i = 0; i < kRowsAtOnce; ++i) {
      const Rgb before = history.moved(earlier[i]);
      ChangedPixel newest = {.brightness = before[0] + before[1] + before[2]};
#pragma unroll
      for (int c = 0; c < 3; ++c) {
        newest.taken.color[c] = channel_as_float(pixels[i], kChannels == 1 ? 0 : c);
        newest.change[c] = newest.taken.color[c] - before[c] - update.lift;
        newest.squares += newest.change[c] * newest.change[c];
      }
      window.add_row(newest.change, newest.squares);
      recent = {newest, recent[0], recent[1], recent[2]};

      const int y = first + i - kRim;
      if (y < top + kRim || y >= frame.size.height) continue;
      const ChangedPixel& own = recent[kRim];
      const auto [texture, shade] = window.means();
      if (is_inside)
        frame.history.store(x, y, update.updated(own.taken, own.change, variances[i], texture, shade));
      if (!is_surveyed) continue;
      const float slopes =
          corner_slopes(recent[kRim + 1].brightness, own.brightness, recent[kRim - 1].brightness);
      const float say = is_inside && variances[i] < kUnknown ? update.say_of(slopes) : 0;
      const float share = say * reciprocal(1 + variances[i]);
      textures += share * own.squares;
      shades += share * shade;
      says += say;
    }
  }
  if (!is_surveyed) return;
  const float per_say = reciprocal(fmaxf(sum_over_lanes<kWarp>(says), 1e-6F));
  textures = sum_over_lanes<kWarp>(textures);
  shades = sum_over_lanes<kWarp>(shades);
  if (threadIdx.x == 0)
    update.note_noise(frame.matches.row<Match>(row)[column], per_say * textures, per_say * shades);
}

/// The second bound only limits the registers.
template <int kChannels>
__global__ void __launch_bounds__(kWarp, 16) update_kernel(const __grid_constant__ denoising::Frame frame) {
  wait_for_turn();
  const denoising::BlockUpdate update(frame, blockIdx.x, blockIdx.y);
  if (update.fraction > 0) {
    update_block<kChannels, true>(frame, update, blockIdx.x, blockIdx.y);
  } else {
    update_block<kChannels, false>(frame, update, blockIdx.x, blockIdx.y);
  }
}

template <int kChannels>
void update_by_columns(const denoising::Frame& frame, KernelChain& chain) {
  const Size blocks = frame.in_parts_of(denoising::kBlock);
  chain.launch(update_kernel<kChannels>, dim3(blocks.width, blocks.height), dim3(kWarp), frame);
}

}  // namespace camlane::kernels::cuda
