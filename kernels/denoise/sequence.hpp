#pragma once

#include "kernels/denoise/motion.hpp"
#include "kernels/denoise/noise.hpp"
#include "kernels/denoise/spatial.hpp"
#include "kernels/denoise/temporal.hpp"

// The passes in their order, for both backends.
namespace camlane::kernels::denoising {

/// A pass's working memory, its tile in the picture's pixels, and the size of its team on a GPU.
template <class Tiles, int kTileWidth, int kTileHeight, int kTeam>
struct PassOver {
  using Memory = Tiles;
  static constexpr int kWidth = kTileWidth;
  static constexpr int kHeight = kTileHeight;
  static constexpr int kThreads = kTeam;
};

template <int kChannels>
struct Shrink : PassOver<ShrinkTile, kShrinkWidth, kBlock, 128> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, Memory& tile, const Frame& frame, int column,
                                      int row) {
    shrink<kChannels>(team, tile, frame, column, row);
  }
};

struct MatchCells : PassOver<CellSearch, kCell, kCell, 32> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, Memory& search, const Frame& frame, int column,
                                      int row) {
    match_cell(team, search, frame, column, row);
  }
};

template <int kChannels>
struct MatchBlocks : PassOver<BlockSearch, kBlock, kBlock, 32> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, Memory& search, const Frame& frame, int column,
                                      int row) {
    match_block<kChannels>(team, search, frame, column, row);
  }
};

template <int kChannels>
struct UpdateHistory : PassOver<TemporalTile, kBlock, kBlock, 128> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, Memory& tile, const Frame& frame, int column,
                                      int row) {
    update_history<kChannels>(team, tile, frame, column, row);
  }
};

struct SurveyNoise : PassOver<NoiseSurvey, kMaxImageSide, kMaxImageSide, 1024> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, Memory& survey, const Frame& frame, int /*column*/,
                                      int /*row*/) {
    survey_noise(team, survey, frame);
  }
};

template <int kChannels, int kPass>
struct Smooth : PassOver<SpatialTile<kPass>, kSpatialWidth, kSpatialHeight, 128> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, SpatialTile<kPass>& tile, const Frame& frame,
                                      int column, int row) {
    smooth<kChannels>(team, tile, frame, column, row);
  }
};

template <int kChannels, class Backend>
void run_passes(const Frame& frame, const Backend& backend) {
  backend.template run<Shrink<kChannels>>(frame);
  if (!frame.is_first) backend.template run<MatchCells>(frame);
  backend.template run<MatchBlocks<kChannels>>(frame);
  if (!frame.is_first) backend.template run<UpdateHistory<kChannels>>(frame);
  backend.template run<SurveyNoise>(frame);
  backend.template run<Smooth<kChannels, 0>>(frame);
  // This one reads no picture, so it is the same for grey.
  backend.template run<Smooth<4, 1>>(frame);
  backend.template run<Smooth<kChannels, 2>>(frame);
}

/// `backend.run<Pass>(frame)` runs a pass on every tile, after the passes before it.
template <class Backend>
void run_passes(const Frame& frame, bool is_gray, const Backend& backend) {
  if (is_gray) return run_passes<1>(frame, backend);
  run_passes<4>(frame, backend);
}

}  // namespace camlane::kernels::denoising
