#pragma once

#include <algorithm>

#include "kernels/mask/mask.hpp"
#include "kernels/pixel.hpp"

// How an area is cut into cells. It is all whole numbers, so both backends give the same pixels.
namespace camlane::kernels {

/// The pixels of a cell that are read, along one axis.
struct CellSamples {
  int first;
  int step;
  int count;
};

/// Two cells along one axis, and the weight of the second, out of 256.
struct CellBlend {
  int first;
  int second;
  int weight;
};

/// A stretch of one axis, in cells of one size, give or take a pixel.
struct CellAxis {
  std::int16_t start = 0;
  std::int16_t length = 0;
  std::int16_t cells = 0;

  [[nodiscard]] CAMLANE_HOST_DEVICE CellSamples samples_of(int cell) const {
    const int begin = (cell * length + cells - 1) / cells;
    const int side = ((cell + 1) * length + cells - 1) / cells - begin;
    const int step = blocks_for(side, kMaxCellSamples);
    return {start + begin, step, blocks_for(side, step)};
  }

  /// What colours the pixel at `place`, which is within the stretch.
  [[nodiscard]] CAMLANE_HOST_DEVICE CellBlend blend_at(int place, MaskStyle style) const {
    const int offset = place - start;
    if (style != MaskStyle::blur) {
      const int cell = offset * cells / length;
      return {cell, cell, 0};
    }
    // From the first cell's centre to the pixel's, in 256ths of a cell.
    const int distance = (2 * offset + 1) * cells * 128 / length - 128;
    if (distance < 0) return {0, 0, 0};
    const int cell = distance / 256;
    return {cell, cell + 1 < cells ? cell + 1 : cell, distance % 256};
  }
};

struct CellGrid {
  CellAxis x;
  CellAxis y;
};

inline CellGrid cells_of(const Rect& area, Size picture) {
  const int longer = std::max(area.width, area.height);
  const auto axis = [&](int start, int length, int limit) {
    const int grown = std::min(std::max(length, kLeastMaskCell), limit);
    const int for_squares = (2 * kMaxMaskCells * length + longer) / (2 * longer);
    return CellAxis{
        .start = static_cast<std::int16_t>(std::clamp(start - (grown - length) / 2, 0, limit - grown)),
        .length = static_cast<std::int16_t>(grown),
        .cells = static_cast<std::int16_t>(std::max(1, std::min(for_squares, length / kLeastMaskCell)))};
  };
  return {axis(area.x, area.width, picture.width), axis(area.y, area.height, picture.height)};
}

using ChannelSums = std::array<std::uint32_t, 4>;

CAMLANE_HOST_DEVICE std::uint32_t mean_color(const ChannelSums& sums, std::uint32_t count) {
  std::uint32_t color = 0;
  for (int c = 0; c < 4; ++c) color |= (sums[c] + count / 2) / count << (8 * c);
  return color;
}

}  // namespace camlane::kernels
