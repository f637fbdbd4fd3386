#pragma once

#include "kernels/denoise/passes.hpp"

// The CPU's passes that smooth what noise the history has left. Each takes eight neighbours, twice as far
// away as the pass before, so three cover 15x15 pixels. A neighbour counts as far as noise explains its
// difference.
namespace camlane::kernels::denoising {

inline constexpr int kSpatialWidth = 32;
inline constexpr int kSpatialHeight = 16;

template <int kPass>
struct SpatialTile {
  static constexpr int kStep = 1 << kPass;

  /// The colours and the variance.
  std::array<Tile<float, kSpatialWidth + 2 * kStep, kSpatialHeight + 2 * kStep>, 4> planes;

  [[nodiscard]] Estimate at(int x, int y) const {
    return {{planes[0][y][x], planes[1][y][x], planes[2][y][x]}, planes[3][y][x]};
  }
};

template <int kPass>
Estimate smoothed(const SpatialTile<kPass>& tile, int x, int y, float per_noise) {
  constexpr int kStep = SpatialTile<kPass>::kStep;
  const Estimate own = tile.at(x + kStep, y + kStep);
  Rgb pull = {};
  float weights = 1;
  float variance = own.variance;
  const auto add = [&](int column, int row, float most) {
    const Estimate other = tile.at(x + column * kStep, y + row * kStep);
    const Rgb step = {other.color[0] - own.color[0], other.color[1] - own.color[1],
                      other.color[2] - own.color[2]};
    const float brighter = step[0] + step[1] + step[2];
    const float distance = step[0] * step[0] + step[1] * step[1] + step[2] * step[2] +
                           kBrightnessEmphasis / 3 * brighter * brighter;
    const float per_variance = reciprocal(own.variance + other.variance);
    const float likeness = at_least(1 - distance * per_variance * (per_noise / kTolerance), 0.0F);
    // The less noisy of two pixels has more to give.
    const float weight = likeness * likeness * per_variance * (2 * most * own.variance);
    for (int c = 0; c < 3; ++c) pull[c] += weight * step[c];
    weights += weight;
    variance += weight * weight * other.variance;
  };
  const float side = kNeighborWeight;
  const float corner = side * side;
  add(0, 0, corner);
  add(1, 0, side);
  add(2, 0, corner);
  add(0, 1, side);
  add(2, 1, side);
  add(0, 2, corner);
  add(1, 2, side);
  add(2, 2, corner);
  const float share = reciprocal(weights);
  return {{own.color[0] + share * pull[0], own.color[1] + share * pull[1], own.color[2] + share * pull[2]},
          share * share * variance};
}

template <int kChannels>
void write_result(const Frame& frame, int x, int y, const Rgb& color) {
  const auto byte = [&](int c) { return clamp_byte(rounded(color[c])); };
  if constexpr (kChannels == 1) {
    frame.out.row(y)[x] = static_cast<std::uint8_t>(byte(0));
  } else {
    const std::uint32_t alpha = word_at(frame.in, x, y) | ~kOpaque;
    word_at(frame.out, x, y) = pack_rgb(byte(0), byte(1), byte(2)) & alpha;
  }
}

template <int kChannels, int kPass>
struct Smooth : PassOver<SpatialTile<kPass>, kSpatialWidth, kSpatialHeight> {
  template <class Team>
  static void run(const Team& team, SpatialTile<kPass>& tile, const Frame& frame, int column, int row) {
    constexpr int kStep = SpatialTile<kPass>::kStep;
    constexpr int kWidth = kSpatialWidth;
    constexpr int kHeight = kSpatialHeight;
    const Estimates from = frame.smoothing_input(kPass);
    const Estimates to = frame.smoothing_input(kPass + 1);
    const Rect part = {kWidth * column, kHeight * row, kWidth, kHeight};
    const auto load = [&](const auto& estimate_at) {
      each_pixel(team, {part.x - kStep, part.y - kStep, kWidth + 2 * kStep, kHeight + 2 * kStep}, frame.size,
                 [&](int x, int y, int u, int v) {
                   const Estimate estimate = estimate_at(u, v);
                   for (int c = 0; c < 3; ++c) tile.planes[c][y][x] = estimate.color[c];
                   tile.planes[3][y][x] = estimate.variance;
                 });
    };
    if (kPass == 0 && frame.noise->is_fresh) {
      // The history starts again, from this frame alone.
      load([&](int u, int v) { return as_taken<kChannels>(frame, u, v); });
      each_pixel_inside(team, part, frame.size, [&](int x, int y, int u, int v) {
        frame.history.store(u, v, tile.at(x + kStep, y + kStep));
      });
    } else {
      load([&](int u, int v) { return from.load(u, v); });
    }
    const float per_noise = 1 / frame.noise->variance;
    each_pixel_inside(team, part, frame.size, [&](int x, int y, int u, int v) {
      const Estimate estimate = smoothed(tile, x, y, per_noise);
      if constexpr (kPass + 1 < kSpatialPasses) {
        to.store(u, v, estimate);
      } else {
        write_result<kChannels>(frame, u, v, estimate.color);
      }
    });
  }
};

}  // namespace camlane::kernels::denoising
