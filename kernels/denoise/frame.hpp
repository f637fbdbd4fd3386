#pragma once

#include <utility>

#include "kernels/denoise/denoise.hpp"
#include "kernels/denoise/estimates.hpp"
#include "kernels/denoise/tuning.hpp"

// What the passes of `denoise` hand on to one another.
namespace camlane::kernels::denoising {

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
      const int pitch = kAlignment * blocks_for(items.width * static_cast<int>(item_bytes), kAlignment);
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
    return {blocks_for(size.width, side), blocks_for(size.height, side)};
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

}  // namespace camlane::kernels::denoising
