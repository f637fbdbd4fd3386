#pragma once

#include <cmath>
#include <utility>

#include "kernels/denoise/denoise.hpp"
#include "kernels/denoise/tuning.hpp"
#include "kernels/pixel.hpp"

#ifdef __CUDACC__
#include "kernels/bytes.cuh"
#include "kernels/fast_math.cuh"
#endif

// What the passes of `denoise` share. A pass works on one tile at a time. Those for the motion and the noise
// level are written once, in terms of a team: a block's threads on the GPU, and plain loops on the CPU.
//
//   team.each(width, height, body)          calls body(x, y) for every place, in any order or at once
//   team.each_within(whole, part, body)     the same for the places of `whole` that are in `part` too
//   team.each_counting(width, height, body) the same for a body that calls team.count(bin)
//   team.sum<N>(width, height, term)        adds up the N integers that term(x, y) gives
//   team.best_fit(search)                   gives the lowest of the search's keys
//
// Sizes are constants, except for `part` and in `each_counting`. The whole team makes each call, which
// returns when all of its work is done.
namespace camlane::kernels::denoising {

template <class T, int kWidth, int kHeight = kWidth>
using Tile = std::array<std::array<T, kWidth>, kHeight>;
using Rgb = std::array<float, 3>;

/// A pass's working memory, its tile in the picture's pixels, and the size of its team on a GPU.
template <class Tiles, int kTileWidth, int kTileHeight, int kTeam = 0>
struct PassOver {
  using Memory = Tiles;
  static constexpr int kWidth = kTileWidth;
  static constexpr int kHeight = kTileHeight;
  static constexpr int kThreads = kTeam;
};

CAMLANE_HOST_DEVICE constexpr int parts_of(int length, int part) { return (length + part - 1) / part; }

// Unlike fminf and fmaxf, the compiler vectorises these.
template <class T>
CAMLANE_HOST_DEVICE constexpr T at_least(T value, T low) {
  return value > low ? value : low;
}
template <class T>
CAMLANE_HOST_DEVICE constexpr T within(T value, T low, T high) {
  const T raised = at_least(value, low);
  return raised < high ? raised : high;
}

/// The nearest index into so many. A GPU does it in one instruction, in this order.
CAMLANE_HOST_DEVICE int clamped(int index, int count) {
  return at_least(index < count - 1 ? index : count - 1, 0);
}

/// For a value that is not negative, or is then raised to 0. Unlike lround, the compiler vectorises it.
CAMLANE_HOST_DEVICE int rounded(float value) {
  return static_cast<int>(value + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
}

CAMLANE_HOST_DEVICE float reciprocal(float value) {
#ifdef __CUDA_ARCH__
  return cuda::fast_reciprocal(value);
#else
  return 1 / value;
#endif
}

/// A pixel's best estimate, and its variance as a share of a camera pixel's.
struct Estimate {
  Rgb color;
  float variance;
};

/// A picture with two words for each pixel. A GPU reads both at once, so there they lie side by side. The
/// CPU's vectors want a row's first words, and then its second ones.
struct WordPairs {
  [[nodiscard]] CAMLANE_HOST_DEVICE std::array<std::uint32_t, 2> load(int x, int y) const {
#ifdef __CUDA_ARCH__
    const uint2 both = *pair_at(x, y);
    return {both.x, both.y};
#else
    return {plane.row<std::uint32_t>(y)[x], plane.row<std::uint32_t>(y)[plane.pitch / 8 + x]};
#endif
  }

  CAMLANE_HOST_DEVICE void store(int x, int y, std::uint32_t first, std::uint32_t second) const {
#ifdef __CUDA_ARCH__
    *pair_at(x, y) = {first, second};
#else
    plane.row<std::uint32_t>(y)[x] = first;
    plane.row<std::uint32_t>(y)[plane.pitch / 8 + x] = second;
#endif
  }

#ifdef __CUDACC__
  __device__ __forceinline__ uint2* pair_at(unsigned x, unsigned y) const {
    return reinterpret_cast<uint2*>(plane.data) + (y * (static_cast<unsigned>(plane.pitch) / 8) + x);
  }
#endif

  Plane plane;
};

/// A picture of estimates, with 16 bits for each number.
struct Estimates {
  static constexpr float kStepsInLevel = 256;
  static constexpr float kStepsInVariance = 65535;

  [[nodiscard]] CAMLANE_HOST_DEVICE Estimate load(int x, int y) const { return unpacked(words.load(x, y)); }

  static CAMLANE_HOST_DEVICE Estimate unpacked(std::array<std::uint32_t, 2> both) {
    const auto [red_green, blue_variance] = both;
    const auto number = [](std::uint32_t steps, float one) {
      return static_cast<float>(static_cast<int>(steps)) * (1 / one);
    };
    return {{number(red_green & 0xFFFFU, kStepsInLevel), number(red_green >> 16, kStepsInLevel),
             number(blue_variance & 0xFFFFU, kStepsInLevel)},
            number(blue_variance >> 16, kStepsInVariance)};
  }

  /// The sum of its three colours, in whole levels.
  [[nodiscard]] CAMLANE_HOST_DEVICE int brightness(int x, int y) const {
    const auto [red_green, blue_variance] = words.load(x, y);
#ifdef __CUDA_ARCH__
    return static_cast<int>(__dp2a_lo(red_green, 0x0101U, __dp2a_lo(blue_variance, 0x0001U, 128U)) >> 8);
#else
    return static_cast<int>(((red_green & 0xFFFFU) + (red_green >> 16) + (blue_variance & 0xFFFFU) + 128) >>
                            8);
#endif
  }

  CAMLANE_HOST_DEVICE void store(int x, int y, const Estimate& estimate) const {
#ifdef __CUDA_ARCH__
    // The adder rounds, since the converter is eight times slower.
    const auto steps = [](float share, float most) {
      return __float_as_uint(__saturatef(share) * most + cuda::kCountingFloat);
    };
    const auto level = [&](int c) { return steps(estimate.color[c] * (1.0F / 255), 255 * kStepsInLevel); };
    words.store(x, y, __byte_perm(level(0), level(1), cuda::kLowHalves),
                __byte_perm(level(2), steps(estimate.variance, kStepsInVariance), cuda::kLowHalves));
#else
    const auto steps = [](float number, float one, int low, int high) {
      return static_cast<std::uint32_t>(within(rounded(number * one), low, high));
    };
    const auto level = [&](int c) { return steps(estimate.color[c], kStepsInLevel, 0, 255 * 256); };
    words.store(x, y, level(0) | level(1) << 16,
                level(2) | steps(estimate.variance, kStepsInVariance, 1, 65535) << 16);
#endif
  }

  WordPairs words;
};

/// A grey picture reads as three equal colours.
template <int kChannels>
CAMLANE_HOST_DEVICE std::array<int, 3> levels_at(const Plane& picture, int x, int y) {
  if constexpr (kChannels == 1) {
    const int level = picture.row(y)[x];
    return {level, level, level};
  } else {
    const std::uint32_t pixel = word_at(picture, x, y);
    return {channel(pixel, 0), channel(pixel, 1), channel(pixel, 2)};
  }
}

template <int kChannels>
CAMLANE_HOST_DEVICE int brightness_at(const Plane& picture, int x, int y) {
#ifdef __CUDA_ARCH__
  if constexpr (kChannels == 4) return static_cast<int>(__dp4a(word_at(picture, x, y), 0x010101U, 0U));
#endif
  const std::array<int, 3> levels = levels_at<kChannels>(picture, x, y);
  return levels[0] + levels[1] + levels[2];
}

struct Shift {
  int x;
  int y;
};

/// What a block has in common with the history.
struct Match {
  /// From a pixel to where it was.
  float x;
  float y;
  /// How many levels brighter it has become, as when the exposure changes.
  float lift;
  /// The noise's variance, going by the history and by neighbouring pixels.
  float temporal_noise;
  float spatial_noise;
  /// The first of those with coarse grain counted in, or 0 for a block that has moved by a fraction.
  float steady_noise;
};

struct NoiseLevel {
  float variance;
  /// The history is of no use, since the series has just begun or the scene has been cut.
  bool is_fresh;
};

/// One frame's pictures, and the parts of the job's memory.
struct Frame {
  Frame(const ImageView& input, const ImageView& output, const DenoiseJob& job)
      : in(input.plane()),
        out(output.plane()),
        size(input.format.size()),
        is_first(job.age == 0),
        sigma(job.sigma) {
    const auto take = [&](Size items, std::size_t item_bytes) {
      constexpr int kAlignment = 128;
      const int pitch = kAlignment * parts_of(items.width * static_cast<int>(item_bytes), kAlignment);
      const std::size_t start = std::exchange(bytes, bytes + static_cast<std::size_t>(pitch) * items.height);
      return Plane{job.memory != nullptr ? job.memory + start : nullptr, pitch};
    };
    for (Estimates* estimates : {&earlier, &history, &spare}) estimates->words = {take(size, 8)};
    earlier_thumbnail = take(in_parts_of(kShrink), 1);
    thumbnail = take(in_parts_of(kShrink), 1);
    cell_shifts = take(in_parts_of(kCell), sizeof(Shift));
    earlier_matches = take(in_parts_of(kBlock), sizeof(Match));
    matches = take(in_parts_of(kBlock), sizeof(Match));
    noise = reinterpret_cast<NoiseLevel*>(take({1, 1}, sizeof(NoiseLevel)).data);
    while (surveyed().width * surveyed().height > kMostSurveyedBlocks) ++survey_step;
    if (job.age % 2 == 0) return;
    std::swap(earlier, history);
    std::swap(earlier_thumbnail, thumbnail);
    std::swap(earlier_matches, matches);
  }

  [[nodiscard]] CAMLANE_HOST_DEVICE Size in_parts_of(int side) const {
    return {parts_of(size.width, side), parts_of(size.height, side)};
  }

  /// How many blocks tell the noise level, across and down.
  [[nodiscard]] CAMLANE_HOST_DEVICE Size surveyed() const { return in_parts_of(kBlock * survey_step); }
  [[nodiscard]] CAMLANE_HOST_DEVICE bool is_surveyed(int column, int row) const {
    return column % survey_step == 0 && row % survey_step == 0;
  }

  /// The history stays as it is, or the smoothing would add up from frame to frame.
  [[nodiscard]] CAMLANE_HOST_DEVICE Estimates smoothing_input(int pass) const {
    if (pass == 0) return history;
    return pass == 1 ? spare : earlier;
  }

  Plane in;
  Plane out;
  Size size;
  bool is_first;
  float sigma;
  int survey_step = 1;
  /// The average over time, up to the frame before and up to this one.
  Estimates earlier;
  Estimates history;
  Estimates spare;
  Plane earlier_thumbnail;
  Plane thumbnail;
  Plane cell_shifts;
  Plane earlier_matches;
  Plane matches;
  NoiseLevel* noise;
  std::size_t bytes = 0;
};

CAMLANE_HOST_DEVICE float median_of(float a, float b, float c) {
  return a < b ? within(c, a, b) : within(c, b, a);
}

/// Of a block and eight more that are two blocks away, and so in other cells.
CAMLANE_HOST_DEVICE float median_around(const Frame& frame, const Plane& matches, int column, int row,
                                        float Match::*member) {
  const Size blocks = frame.in_parts_of(kBlock);
  const auto in_row = [&](int v) {
    const Match* line = matches.row<Match>(clamped(v, blocks.height));
    const auto at = [&](int u) { return line[clamped(u, blocks.width)].*member; };
    return median_of(at(column - 2), at(column), at(column + 2));
  };
  return median_of(in_row(row - 2), in_row(row), in_row(row + 2));
}

/// The frame's own pixel.
template <int kChannels>
CAMLANE_HOST_DEVICE Estimate as_taken(const Frame& frame, int x, int y) {
  const std::array<int, 3> now = levels_at<kChannels>(frame.in, x, y);
  return {{static_cast<float>(now[0]), static_cast<float>(now[1]), static_cast<float>(now[2])}, 1};
}

/// Calls `body(x, y, u, v)` for each place of a tile and the picture's pixel there, with the edge repeated.
template <class Team, class Body>
CAMLANE_HOST_DEVICE void each_pixel(const Team& team, Rect tile, Size picture, const Body& body) {
  if (tile.x >= 0 && tile.y >= 0 && tile.x + tile.width <= picture.width &&
      tile.y + tile.height <= picture.height) {
    team.each(tile.width, tile.height, [&](int x, int y) { body(x, y, tile.x + x, tile.y + y); });
    return;
  }
  team.each(tile.width, tile.height, [&](int x, int y) {
    body(x, y, clamped(tile.x + x, picture.width), clamped(tile.y + y, picture.height));
  });
}

/// The same for the places that lie in the picture. The tile starts in it.
template <class Team, class Body>
CAMLANE_HOST_DEVICE void each_pixel_inside(const Team& team, Rect tile, Size picture, const Body& body) {
  const auto at = [&](int x, int y) { body(x, y, tile.x + x, tile.y + y); };
  if (tile.x + tile.width <= picture.width && tile.y + tile.height <= picture.height) {
    team.each(tile.width, tile.height, at);
    return;
  }
  team.each_within({tile.width, tile.height}, {picture.width - tile.x, picture.height - tile.y}, at);
}

}  // namespace camlane::kernels::denoising
