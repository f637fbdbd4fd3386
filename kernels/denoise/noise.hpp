#pragma once

#include "kernels/denoise/passes.hpp"

// The pass that finds the frame's noise level, and notices a cut.
namespace camlane::kernels::denoising {

/// Of the blocks' variances, by their logarithm.
struct NoiseHistogram {
  static constexpr int kOctaves = 16;

  template <class Team>
  CAMLANE_HOST_DEVICE void add(const Team& team, float variance) {
    if (variance < kLeastVariance) return;
    const int bin = within(static_cast<int>(kBinsInOctave * log2f(variance / kLeastVariance)), 0,
                           kOctaves * kBinsInOctave - 1);
    team.count(bins[bin / kBinsInOctave][bin % kBinsInOctave]);
    team.count(octaves[bin / kBinsInOctave]);
  }

  [[nodiscard]] CAMLANE_HOST_DEVICE float variance(int blocks) const {
    int usable = 0;
    for (const int count : octaves) usable += count;
    // In a still picture with no noise, the few blocks that change are things that move.
    if (10 * usable < blocks) return kLeastVariance;
    int below = usable / kQuantileParts;
    int octave = 0;
    while (below >= octaves[octave]) below -= octaves[octave++];
    int bin = 0;
    while (below >= bins[octave][bin]) below -= bins[octave][bin++];
    const float place = static_cast<float>(octave) + (static_cast<float>(bin) + 0.5F) / kBinsInOctave;
    return kLeastVariance * exp2f(place) / kQuantileToMean;
  }

  std::array<int, kOctaves> octaves;
  Tile<int, kBinsInOctave, kOctaves> bins;
};

struct NoiseSurvey {
  NoiseHistogram temporal;
  NoiseHistogram spatial;
};

CAMLANE_HOST_DEVICE NoiseLevel next_level(const Frame& frame, float temporal, float spatial) {
  const float given = frame.sigma * frame.sigma;
  const NoiseLevel fresh = {frame.sigma > 0 ? given : spatial, true};
  if (frame.is_first) return fresh;
  const NoiseLevel known = *frame.noise;
  // A second cut in a row is more likely to be noise that was taken for too little.
  if (!known.is_fresh && temporal > kCutRatio * at_least(known.variance, spatial)) return fresh;
  if (frame.sigma > 0) return {given, false};
  const float measured = within(temporal, kLeastVariance, kMostTemporalToSpatial * spatial);
  return {known.variance + kNoiseAdaptation * (measured - known.variance), false};
}

template <class Team>
CAMLANE_HOST_DEVICE void survey_noise(const Team& team, NoiseSurvey& survey, const Frame& frame) {
  team.each(kBinsInOctave, NoiseHistogram::kOctaves, [&](int bin, int octave) {
    survey.temporal.bins[octave][bin] = 0;
    survey.spatial.bins[octave][bin] = 0;
    if (bin > 0) return;
    survey.temporal.octaves[octave] = 0;
    survey.spatial.octaves[octave] = 0;
  });
  const Size blocks = frame.in_parts_of(kBlock);
  team.each_counting(blocks.width, blocks.height, [&](int column, int row) {
    const Match& match = frame.matches.row<Match>(row)[column];
    survey.temporal.add(team, match.temporal_noise);
    survey.spatial.add(team, match.spatial_noise);
  });
  const int count = blocks.width * blocks.height;
  team.each(1, 1, [&](int, int) {
    *frame.noise = next_level(frame, survey.temporal.variance(count), survey.spatial.variance(count));
  });
}

}  // namespace camlane::kernels::denoising
