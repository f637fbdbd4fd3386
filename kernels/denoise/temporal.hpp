#pragma once

#include "kernels/denoise/passes.hpp"

// The pass that adds a frame to the history: a Kalman filter for each pixel. What a pixel's surroundings have
// changed by, beyond what noise explains, counts against its history.
namespace camlane::kernels::denoising {

struct TemporalTile {
  static constexpr int kRim = kWindow / 2;
  static constexpr int kSide = kBlock + 2 * kRim;
  static constexpr int kTaps = 6;
  using Taps = std::array<float, kTaps>;

  /// Across, and down.
  std::array<Taps, 2> taps;
  /// The history around the block, as it is and then moved sideways.
  std::array<Tile<float, kSide + kTaps - 1>, 3> source;
  std::array<Tile<float, kSide, kSide + kTaps - 1>, 3> moved;
  /// Of the history, once it is moved.
  Tile<float, kSide> brightness;
  /// The frame less the history, by colour, and the sum of their squares.
  std::array<Tile<float, kSide>, 4> change;
  std::array<Tile<float, kBlock, kSide>, 4> row_sums;
};

/// Lanczos's kernel, since a softer one's blur would add up from frame to frame.
CAMLANE_HOST_DEVICE float lanczos(float distance) {
  constexpr float kPi = 3.14159265F;
  const float angle = kPi * at_least(fabsf(distance), 1e-3F);
  return sinf(angle) * sinf(angle / 3) / (angle * angle);
}

CAMLANE_HOST_DEVICE TemporalTile::Taps normalized(TemporalTile::Taps taps) {
  float total = 0;
  for (const float tap : taps) total += tap;
  const float share = 1 / total;
  for (float& tap : taps) tap *= share;
  return taps;
}

/// Leaves the history's colours in `tile.change`.
template <class Team>
CAMLANE_HOST_DEVICE void predict(const Team& team, TemporalTile& tile, const Frame& frame, Rect area,
                                 const Match& match) {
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
  constexpr int kWider = kSide + TemporalTile::kTaps - 1;
  load({area.x - 2, area.y - 2, kWider, kWider}, tile.source);
  team.each(TemporalTile::kTaps, 2, [&](int tap, int axis) {
    tile.taps[axis][tap] =
        lanczos(static_cast<float>(tap - 2) - (axis == 0 ? match.x - left : match.y - top));
  });
  const TemporalTile::Taps across = normalized(tile.taps[0]);
  team.each(kSide, kWider, [&](int x, int y) {
    for (int c = 0; c < 3; ++c) {
      const float* from = &tile.source[c][y][x];
      tile.moved[c][y][x] = across[0] * from[0] + across[1] * from[1] + across[2] * from[2] +
                            across[3] * from[3] + across[4] * from[4] + across[5] * from[5];
    }
  });
  const TemporalTile::Taps down = normalized(tile.taps[1]);
  team.each(kSide, kSide, [&](int x, int y) {
    for (int c = 0; c < 3; ++c) {
      const auto& from = tile.moved[c];
      tile.change[c][y][x] = down[0] * from[y][x] + down[1] * from[y + 1][x] + down[2] * from[y + 2][x] +
                             down[3] * from[y + 3][x] + down[4] * from[y + 4][x] + down[5] * from[y + 5][x];
    }
  });
}

template <int kChannels, class Team>
CAMLANE_HOST_DEVICE void measure_change(const Team& team, TemporalTile& tile, const Frame& frame, Rect area,
                                        float lift) {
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
CAMLANE_HOST_DEVICE float mean_change(const TemporalTile& tile, int plane, int x, int y) {
  const auto& sums = tile.row_sums[plane];
  return (sums[y][x] + sums[y + 1][x] + sums[y + 2][x] + sums[y + 3][x] + sums[y + 4][x]) *
         (1.0F / (kWindow * kWindow));
}

/// The squared mean change around it, summed over the colours.
CAMLANE_HOST_DEVICE float shade_at(const TemporalTile& tile, int x, int y) {
  const Rgb mean = {mean_change(tile, 0, x, y), mean_change(tile, 1, x, y), mean_change(tile, 2, x, y)};
  return mean[0] * mean[0] + mean[1] * mean[1] + mean[2] * mean[2];
}

/// The variance that the change around a pixel adds to its history's, both as shares of the noise's.
CAMLANE_HOST_DEVICE float unexplained(const TemporalTile& tile, int x, int y, float variance,
                                      float per_noise) {
  const float texture = mean_change(tile, 3, x, y) * (per_noise / 3);
  const float shade = shade_at(tile, x, y) * (per_noise / 3);
  const float expected = 1 + variance;
  const float of_texture = kTextureWeight * (texture - kTextureAllowance * expected);
  const float of_shade = kShadeWeight * (shade - kShadeAllowance / (kWindow * kWindow) * expected);
  return at_least(at_least(of_texture, of_shade), 0.0F);
}

/// The noise's variance, going by single pixels and by whole windows. White noise gives the same both ways.
struct Grain {
  float fine;
  float coarse;
};

/// From the block's change, allowing for the history's own variance. Fine texture that moves is never
/// predicted well, so pixels count by how flat their history is.
template <class Team, class Variances>
CAMLANE_HOST_DEVICE Grain grain_of(const Team& team, const TemporalTile& tile, const Variances& variances,
                                   Size inside, float spatial_noise) {
  // The team adds whole numbers.
  constexpr float kSteps = 32;
  constexpr float kWeightSteps = 1 << 20;
  const float per_roughness = kRoughnessWeight / (spatial_noise + 1);
  const std::array<int, 3> sums = team.template sum<3>(kBlock, kBlock, [&](int x, int y) {
    const int u = x + TemporalTile::kRim;
    const int v = y + TemporalTile::kRim;
    const auto squared_step = [&](int right, int down) {
      const float step = tile.brightness[v + down][u + right] - tile.brightness[v][u];
      return step * step;
    };
    const float roughness = 1 + per_roughness * (squared_step(-1, -1) + squared_step(1, -1) +
                                                 squared_step(-1, 1) + squared_step(1, 1));
    const bool counts = (static_cast<int>(variances[y][x] < kUnknown) & static_cast<int>(x < inside.width) &
                         static_cast<int>(y < inside.height)) != 0;
    const float weight = (counts ? 1.0F : 0.0F) * reciprocal(roughness * roughness);
    const float share = weight * reciprocal(1 + variances[y][x]);
    return std::array{rounded(kSteps * share * tile.change[3][v][u]),
                      rounded(kSteps * share * shade_at(tile, x, y)),
                      static_cast<int>(kWeightSteps * weight)};
  });
  const float scale = kWeightSteps / kSteps / 3 / static_cast<float>(at_least(sums[2], 1));
  return {scale * static_cast<float>(sums[0]), scale * static_cast<float>(sums[1]) * (kWindow * kWindow)};
}

template <int kChannels, class Team>
CAMLANE_HOST_DEVICE void update_history(const Team& team, TemporalTile& tile, const Frame& frame, int column,
                                        int row) {
  constexpr int kRim = TemporalTile::kRim;
  const Rect block = {kBlock * column, kBlock * row, kBlock, kBlock};
  const Match match = frame.matches.row<Match>(row)[column];
  const Rect area = {block.x - kRim, block.y - kRim, TemporalTile::kSide, TemporalTile::kSide};
  predict(team, tile, frame, area, match);
  // The exposure lifts the surroundings too. A thing that crosses the block does not, and would leave a
  // trail.
  const float lift_around = median_around(frame, frame.matches, column, row, &Match::lift);
  measure_change<kChannels>(team, tile, frame, area,
                            median_of(0, match.lift, kMostLiftToAround * lift_around));

  const Shift shift = {static_cast<int>(rintf(match.x)), static_cast<int>(rintf(match.y))};
  const float fraction = fabsf(match.x - rintf(match.x)) + fabsf(match.y - rintf(match.y));
  const float drift =
      kDrift + fraction * (kInterpolationDrift +
                           kTextureDrift * at_least(match.spatial_noise / frame.noise->variance - 1, 0.0F));
  auto& variances = tile.source[0];
  each_pixel(team, {block.x + shift.x, block.y + shift.y, kBlock, kBlock}, frame.size,
             [&](int x, int y, int u, int v) {
               const bool was_seen = ((u - block.x - shift.x - x) | (v - block.y - shift.y - y)) == 0;
               variances[y][x] = frame.earlier.load(u, v).variance + (was_seen ? 0 : kUnknown);
             });
  const float per_noise = 1 / frame.noise->variance;
  each_pixel_inside(team, block, frame.size, [&](int x, int y, int u, int v) {
    const float variance = variances[y][x] + drift + unexplained(tile, x, y, variances[y][x], per_noise);
    const float kept = reciprocal(1 + variance);
    Estimate estimate = as_taken<kChannels>(frame, u, v);
    for (int c = 0; c < 3; ++c) estimate.color[c] -= kept * tile.change[c][y + kRim][x + kRim];
    estimate.variance = 1 - kept;
    frame.history.store(u, v, estimate);
  });
  const Grain grain = grain_of(
      team, tile, variances, {frame.size.width - block.x, frame.size.height - block.y}, match.spatial_noise);
  team.each(1, 1, [&](int, int) {
    Match& stored = frame.matches.row<Match>(row)[column];
    stored.temporal_noise = grain.fine;
    stored.steady_noise = fraction > 0 ? 0 : grain.fine + kCoarseShare * (grain.coarse - grain.fine);
  });
}

}  // namespace camlane::kernels::denoising
