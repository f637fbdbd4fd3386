#pragma once

#include <cmath>

#include "kernels/denoise/frame.hpp"
#include "kernels/pixel.hpp"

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

/// A pass's working memory, its tile in the picture's pixels, and the size of its team on a GPU.
template <class Tiles, int kTileWidth, int kTileHeight, int kTeam = 0>
struct PassOver {
  using Memory = Tiles;
  static constexpr int kWidth = kTileWidth;
  static constexpr int kHeight = kTileHeight;
  static constexpr int kThreads = kTeam;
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
