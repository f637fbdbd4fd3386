#pragma once

#include "kernels/denoise/temporal.hpp"

// The CPU's pass that adds a frame to the history, one block at a time.
namespace camlane::kernels::denoising {

struct TemporalTile {
  static constexpr int kSide = kBlockWithRim;

  /// The history around the block, as it is and then moved sideways.
  std::array<Tile<float, kSide + kTaps - 1>, 3> source;
  std::array<Tile<float, kSide, kSide + kTaps - 1>, 3> moved;
  /// Of the history, once it is moved.
  Tile<float, kSide> brightness;
  /// The frame less the history, by colour, and the sum of their squares.
  std::array<Tile<float, kSide>, 4> change;
  std::array<Tile<float, kBlock, kSide>, 4> row_sums;
};

inline Taps taps_for(float fraction) {
  Taps taps;
  for (int tap = 0; tap < kTaps; ++tap) taps[tap] = lanczos(tap, fraction);
  return normalized(taps);
}

/// Leaves the history's colours in `tile.change`.
template <class Team>
void predict(const Team& team, TemporalTile& tile, const Frame& frame, Rect area, const Match& match) {
  const float left = floorf(match.x);
  const float top = floorf(match.y);
  area.x += static_cast<int>(left);
  area.y += static_cast<int>(top);
  const auto load = [&](Rect part, auto& planes) {
    each_pixel(team, part, frame.size, [&](int x, int y, int u, int v) {
      const Rgb color = frame.earlier.load(u, v).color;
      for (int c = 0; c < 3; ++c) planes[c][y][x] = color[c];
    });
  };
  if (match.x == left && match.y == top) {
    load(area, tile.change);
    return;
  }
  constexpr int kSide = TemporalTile::kSide;
  constexpr int kWider = kSide + kTaps - 1;
  load({area.x - kTapsBefore, area.y - kTapsBefore, kWider, kWider}, tile.source);
  const Taps across = taps_for(match.x - left);
  team.each(kSide, kWider, [&](int x, int y) {
    for (int c = 0; c < 3; ++c) {
      const float* from = &tile.source[c][y][x];
      tile.moved[c][y][x] = across[0] * from[0] + across[1] * from[1] + across[2] * from[2] +
                            across[3] * from[3] + across[4] * from[4] + across[5] * from[5];
    }
  });
  const Taps down = taps_for(match.y - top);
  team.each(kSide, kSide, [&](int x, int y) {
    for (int c = 0; c < 3; ++c) {
      const auto& from = tile.moved[c];
      tile.change[c][y][x] = down[0] * from[y][x] + down[1] * from[y + 1][x] + down[2] * from[y + 2][x] +
                             down[3] * from[y + 3][x] + down[4] * from[y + 4][x] + down[5] * from[y + 5][x];
    }
  });
}

template <int kChannels, class Team>
void measure_change(const Team& team, TemporalTile& tile, const Frame& frame, Rect area, float lift) {
  each_pixel(team, area, frame.size, [&](int x, int y, int u, int v) {
    const std::array<int, 3> now = levels_at<kChannels>(frame.in, u, v);
    tile.brightness[y][x] = tile.change[0][y][x] + tile.change[1][y][x] + tile.change[2][y][x];
    float squares = 0;
    for (int c = 0; c < 3; ++c) {
      const float change = static_cast<float>(now[c]) - tile.change[c][y][x] - lift;
      tile.change[c][y][x] = change;
      squares += change * change;
    }
    tile.change[3][y][x] = squares;
  });
  team.each(kBlock, TemporalTile::kSide, [&](int x, int y) {
    for (int c = 0; c < 4; ++c) {
      const float* from = &tile.change[c][y][x];
      tile.row_sums[c][y][x] = from[0] + from[1] + from[2] + from[3] + from[4];
    }
  });
}

/// Over the window around a pixel of the block.
inline float mean_change(const TemporalTile& tile, int plane, int x, int y) {
  const auto& sums = tile.row_sums[plane];
  return (sums[y][x] + sums[y + 1][x] + sums[y + 2][x] + sums[y + 3][x] + sums[y + 4][x]) *
         (1.0F / (kWindow * kWindow));
}

/// The squared mean change around it, summed over the colours.
inline float shade_at(const TemporalTile& tile, int x, int y) {
  const Rgb mean = {mean_change(tile, 0, x, y), mean_change(tile, 1, x, y), mean_change(tile, 2, x, y)};
  return mean[0] * mean[0] + mean[1] * mean[1] + mean[2] * mean[2];
}

template <class Team, class Variances>
void measure_noise(const Team& team, const TemporalTile& tile, const Variances& variances, Size inside,
                   const BlockUpdate& update, Match& stored) {
  // Only sums of whole numbers are vectorised.
  constexpr float kSteps = 32;
  constexpr float kWeightSteps = 1 << 20;
  const std::array<int, 3> sums = team.template sum<3>(kBlock, kBlock, [&](int x, int y) {
    const int u = x + kRim;
    const int v = y + kRim;
    const auto squared_step = [&](int right, int down) {
      const float step = tile.brightness[v + down][u + right] - tile.brightness[v][u];
      return step * step;
    };
    const float slopes =
        squared_step(-1, -1) + squared_step(1, -1) + squared_step(-1, 1) + squared_step(1, 1);
    const bool counts = (static_cast<int>(variances[y][x] < kUnknown) & static_cast<int>(x < inside.width) &
                         static_cast<int>(y < inside.height)) != 0;
    const float weight = (counts ? 1.0F : 0.0F) * update.say_of(slopes);
    const float share = weight * reciprocal(1 + variances[y][x]);
    return std::array{rounded(kSteps * share * tile.change[3][v][u]),
                      rounded(kSteps * share * shade_at(tile, x, y)),
                      static_cast<int>(kWeightSteps * weight)};
  });
  const float scale = kWeightSteps / kSteps / static_cast<float>(at_least(sums[2], 1));
  update.note_noise(stored, scale * static_cast<float>(sums[0]), scale * static_cast<float>(sums[1]));
}

template <int kChannels>
struct UpdateHistory : PassOver<TemporalTile, kBlock, kBlock> {
  template <class Team>
  static void run(const Team& team, TemporalTile& tile, const Frame& frame, int column, int row) {
    const Rect block = {kBlock * column, kBlock * row, kBlock, kBlock};
    const Rect area = {block.x - kRim, block.y - kRim, kBlockWithRim, kBlockWithRim};
    const BlockUpdate update(frame, column, row);
    predict(team, tile, frame, area, update.match);
    measure_change<kChannels>(team, tile, frame, area, update.lift);
    const Rect before = {block.x + update.nearest.x, block.y + update.nearest.y, kBlock, kBlock};
    auto& variances = tile.source[0];
    each_pixel(team, before, frame.size, [&](int x, int y, int u, int v) {
      const bool was_seen = ((u - before.x - x) | (v - before.y - y)) == 0;
      variances[y][x] = frame.earlier.load(u, v).variance + (was_seen ? 0 : kUnknown);
    });
    each_pixel_inside(team, block, frame.size, [&](int x, int y, int u, int v) {
      const auto change = [&](int c) { return tile.change[c][y + kRim][x + kRim]; };
      frame.history.store(u, v,
                          update.updated(as_taken<kChannels>(frame, u, v), {change(0), change(1), change(2)},
                                         variances[y][x], mean_change(tile, 3, x, y), shade_at(tile, x, y)));
    });
    if (!frame.is_surveyed(column, row)) return;
    measure_noise(team, tile, variances, {frame.size.width - block.x, frame.size.height - block.y}, update,
                  frame.matches.row<Match>(row)[column]);
  }
};

}  // namespace camlane::kernels::denoising
