#pragma once

#include "kernels/denoise/passes.hpp"

// The passes that find where each block was in the frame before.
namespace camlane::kernels::denoising {

inline constexpr int kShrinkWidth = 64;
using ShrinkTile = Tile<int, kShrinkWidth, kBlock>;

template <int kChannels>
struct Shrink : PassOver<ShrinkTile, kShrinkWidth, kBlock, 128> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, ShrinkTile& tile, const Frame& frame, int column,
                                      int row) {
    each_pixel(team, {kShrinkWidth * column, kBlock * row, kShrinkWidth, kBlock}, frame.size,
               [&](int x, int y, int u, int v) { tile[y][x] = brightness_at<kChannels>(frame.in, u, v); });
    constexpr int kAcross = kShrinkWidth / kShrink;
    constexpr int kDown = kBlock / kShrink;
    each_pixel_inside(team, {kAcross * column, kDown * row, kAcross, kDown}, frame.in_parts_of(kShrink),
                      [&](int x, int y, int u, int v) {
                        int sum = 0;
                        for (int i = 0; i < kShrink * kShrink; ++i)
                          sum += tile[kShrink * y + i / kShrink][kShrink * x + i % kShrink];
                        constexpr int kLevels = 3 * kShrink * kShrink;
                        frame.thumbnail.row(v)[u] = static_cast<std::uint8_t>((sum + kLevels / 2) / kLevels);
                      });
  }
};

/// How unlike two squares of `pixels` bytes are, whatever their mean levels, from the sums of their
/// differences and of those squared. It takes at most 24 bits.
CAMLANE_HOST_DEVICE std::uint32_t mismatch_of(int sum, int squares, int pixels) {
  const auto size = static_cast<std::uint32_t>(sum < 0 ? -sum : sum);
  return static_cast<std::uint32_t>(squares) - size * size / static_cast<std::uint32_t>(pixels);
}

/// A square, and the area in which it is looked for. Rows are whole words, with one to spare.
template <int kSide, int kReach>
struct alignas(16) Search {
  static constexpr int kArea = kSide + 2 * kReach;
  static constexpr int kShiftsInRow = 2 * kReach + 1;
  static_assert(kShiftsInRow * kShiftsInRow <= 256);

  struct Best {
    Shift shift;
    std::uint32_t mismatch;
  };

  /// For the square at this place in the area, from the sums of the differences and of those squared.
  static CAMLANE_HOST_DEVICE std::uint32_t key_of(int left, int top, int sum, int squares) {
    return mismatch_of(sum, squares, kSide * kSide) << 8 | (top * kShiftsInRow + left);
  }

  template <class Team>
  [[nodiscard]] CAMLANE_HOST_DEVICE Best run(const Team& team) const {
    const std::uint32_t key = team.best_fit(*this);
    const auto index = static_cast<int>(key & 0xFFU);
    return {{index % kShiftsInRow - kReach, index / kShiftsInRow - kReach}, key >> 8};
  }

  Tile<std::uint8_t, kSide> square;
  Tile<std::uint8_t, 4 * blocks_for(kArea, 4) + 4, kArea> area;
};

using CellSearch = Search<kCell / kShrink, kCellReach>;

struct MatchCells : PassOver<CellSearch, kCell, kCell, 32> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, CellSearch& search, const Frame& frame, int column,
                                      int row) {
    constexpr int kSide = kCell / kShrink;
    const Size size = frame.in_parts_of(kShrink);
    const Rect square = {kSide * column, kSide * row, kSide, kSide};
    each_pixel(team, square, size,
               [&](int x, int y, int u, int v) { search.square[y][x] = frame.thumbnail.row(v)[u]; });
    each_pixel(team, {square.x - kCellReach, square.y - kCellReach, CellSearch::kArea, CellSearch::kArea},
               size,
               [&](int x, int y, int u, int v) { search.area[y][x] = frame.earlier_thumbnail.row(v)[u]; });
    const Shift best = search.run(team).shift;
    team.each(1, 1, [&](int, int) {
      frame.cell_shifts.row<Shift>(row)[column] = {kShrink * best.x, kShrink * best.y};
    });
  }
};

struct BlockSearch : Search<kBlock, kBlockReach> {
  /// Sums of the three colours: the block's, and the history's with a rim of one pixel.
  Tile<int, kBlock> now;
  Tile<int, kBlock + 2> before;
};

/// A third, rounded: 21846 is a third of 65536, and exact for sums of three levels.
CAMLANE_HOST_DEVICE std::uint8_t mean_level(int brightness) {
  return static_cast<std::uint8_t>((brightness + 1) * 21846 >> 16);
}

/// The median motion of a block's surroundings in the frame before. It saves a block whose cell was misled by
/// a pattern that repeats.
CAMLANE_HOST_DEVICE Shift recent_shift(const Frame& frame, int column, int row) {
  const auto median = [&](float Match::*axis) {
    const auto whole =
        static_cast<int>(rintf(median_around(frame, frame.earlier_matches, column, row, axis)));
    return within(whole, -kShrink * kCellReach, kShrink * kCellReach);
  };
  return {median(&Match::x), median(&Match::y)};
}

/// Along one axis, how much of a block was in the picture before that shift. It is never quite 0.
CAMLANE_HOST_DEVICE float share_seen(int start, int shift, int length) {
  const int end = within(start + kBlock, 0, length);
  const int seen = within(end + shift, 0, length) - within(start + shift, 0, length);
  return at_least(static_cast<float>(seen) / static_cast<float>(end - start), 1e-3F);
}

template <class Team>
CAMLANE_HOST_DEVICE Shift whole_shift(const Team& team, BlockSearch& search, const Frame& frame, Rect block) {
  const auto load_area = [&](Rect area) {
    each_pixel(team, area, frame.size, [&](int x, int y, int u, int v) {
      search.area[y][x] = mean_level(frame.earlier.brightness(u, v));
    });
  };
  struct Candidate {
    Shift shift;
    float cost;
  };
  const auto best_near = [&](Shift start) {
    load_area({block.x + start.x - kBlockReach, block.y + start.y - kBlockReach, BlockSearch::kArea,
               BlockSearch::kArea});
    const BlockSearch::Best best = search.run(team);
    const Shift shift = {start.x + best.shift.x, start.y + best.shift.y};
    // Outside the picture the edge repeats, and having less noise, would fit a flat block best.
    const float seen =
        share_seen(block.x, shift.x, frame.size.width) * share_seen(block.y, shift.y, frame.size.height);
    return Candidate{shift, static_cast<float>(best.mismatch + 1) / seen};
  };
  const Shift recent = recent_shift(frame, block.x / kBlock, block.y / kBlock);
  Candidate best = best_near(recent);
  const Shift of_cell = frame.cell_shifts.row<Shift>(block.y / kCell)[block.x / kCell];
  if (abs(of_cell.x - recent.x) >= kBlockReach || abs(of_cell.y - recent.y) >= kBlockReach) {
    const Candidate other = best_near(of_cell);
    if (kBias * other.cost < best.cost) best = other;
  }
  if (best.shift.x == 0 && best.shift.y == 0) return best.shift;
  load_area(block);
  const auto [sum, squares] = team.template sum<2>(kBlock, kBlock, [&](int x, int y) {
    const int difference = search.square[y][x] - search.area[y][x];
    return std::array{difference, difference * difference};
  });
  const std::uint32_t still = mismatch_of(sum, squares, kBlock * kBlock);
  return kBias * best.cost < static_cast<float>(still + 1) ? best.shift : Shift{0, 0};
}

/// Adds a fraction of a pixel and a lift, by least squares on the history's slopes (Lucas and Kanade).
template <class Team>
CAMLANE_HOST_DEVICE Match refined(const Team& team, const BlockSearch& search, Shift shift) {
  enum Term {
    kAcross,
    kDown,
    kChange,
    kAcrossSquared,
    kDownSquared,
    kChangeSquared,
    kAcrossDown,
    kAcrossChange,
    kDownChange,
    kTerms
  };
  const std::array<int, kTerms> sums = team.template sum<kTerms>(kBlock, kBlock, [&](int x, int y) {
    const int across = search.before[y + 1][x + 2] - search.before[y + 1][x];
    const int down = search.before[y + 2][x + 1] - search.before[y][x + 1];
    const int change = search.now[y][x] - search.before[y + 1][x + 1];
    return std::array{across,          down,          change,          across * across, down * down,
                      change * change, across * down, across * change, down * change};
  });
  constexpr float kPixels = kBlock * kBlock;
  const auto mean = [&](int index) { return static_cast<float>(sums[index]) / kPixels; };
  const auto covariance = [&](int product, int a, int b) { return mean(product) - mean(a) * mean(b); };
  const float damping = 1 + kSlopeDamping * (covariance(kAcrossSquared, kAcross, kAcross) +
                                             covariance(kDownSquared, kDown, kDown));
  const float xx = covariance(kAcrossSquared, kAcross, kAcross) + damping;
  const float yy = covariance(kDownSquared, kDown, kDown) + damping;
  const float xy = covariance(kAcrossDown, kAcross, kDown);
  const float x_change = covariance(kAcrossChange, kAcross, kChange);
  const float y_change = covariance(kDownChange, kDown, kChange);
  float x = (yy * x_change - xy * y_change) / (xx * yy - xy * xy);
  float y = (xx * y_change - xy * x_change) / (xx * yy - xy * xy);
  const float explained = x * x_change + y * y_change;
  const float chance = at_least(covariance(kChangeSquared, kChange, kChange) - explained, 0.1F) / kPixels;
  const bool has_fraction = explained > kFractionEvidence * chance;
  x = has_fraction ? within(kFractionScale * x, -0.5F, 0.5F) : 0;
  y = has_fraction ? within(kFractionScale * y, -0.5F, 0.5F) : 0;
  const float lift = mean(kChange) - (x * mean(kAcross) + y * mean(kDown)) / 2;
  const float trust = at_least(1 - kLiftEvidence * chance / (lift * lift + 1e-6F), 0.0F);
  return {static_cast<float>(shift.x) + x, static_cast<float>(shift.y) + y, trust * lift / 3, 0, 0, 0};
}

/// From each square of four pixels: what a plane through them leaves over.
template <int kChannels, class Team>
CAMLANE_HOST_DEVICE float spatial_noise(const Team& team, const Frame& frame, Rect block) {
  const std::array<int, 2> sums = team.template sum<2>(kBlock / 2, kBlock / 2, [&](int x, int y) {
    const int u = block.x + 2 * x;
    const int v = block.y + 2 * y;
    if (u + 1 >= frame.size.width || v + 1 >= frame.size.height) return std::array{0, 0};
    const auto at = [&](int right, int down) { return levels_at<kChannels>(frame.in, u + right, v + down); };
    int squares = 0;
    for (int c = 0; c < 3; ++c) {
      const int twist = at(0, 0)[c] - at(1, 0)[c] - at(0, 1)[c] + at(1, 1)[c];
      squares += twist * twist;
    }
    return std::array{squares, 12};
  });
  return static_cast<float>(sums[0]) / static_cast<float>(at_least(sums[1], 1));
}

template <int kChannels>
struct MatchBlocks : PassOver<BlockSearch, kBlock, kBlock, 32> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, BlockSearch& search, const Frame& frame, int column,
                                      int row) {
    const Rect block = {kBlock * column, kBlock * row, kBlock, kBlock};
    Match match = {};
    if (!frame.is_first) {
      each_pixel(team, block, frame.size, [&](int x, int y, int u, int v) {
        search.now[y][x] = brightness_at<kChannels>(frame.in, u, v);
        search.square[y][x] = mean_level(search.now[y][x]);
      });
      const Shift shift = whole_shift(team, search, frame, block);
      each_pixel(team, {block.x + shift.x - 1, block.y + shift.y - 1, kBlock + 2, kBlock + 2}, frame.size,
                 [&](int x, int y, int u, int v) { search.before[y][x] = frame.earlier.brightness(u, v); });
      match = refined(team, search, shift);
    }
    // The survey needs it, and so does a history that is interpolated.
    if (frame.is_surveyed(column, row) || match.x != rintf(match.x) || match.y != rintf(match.y))
      match.spatial_noise = spatial_noise<kChannels>(team, frame, block);
    team.each(1, 1, [&](int, int) { frame.matches.row<Match>(row)[column] = match; });
  }
};

}  // namespace camlane::kernels::denoising
