#pragma once

#include "kernels/denoise/passes.hpp"

// The pass that finds the frame's noise level, and notices a cut.
namespace camlane::kernels::denoising {

/// Of the blocks' variances, by their logarithm.
struct NoiseHistogram {
  static constexpr int kOctaves = 16;

  CAMLANE_HOST_DEVICE void clear(int octave, int bin) {
    bins[octave][bin] = 0;
    if (bin == 0) octaves[octave] = 0;
  }

  template <class Team>
  CAMLANE_HOST_DEVICE void add(const Team& team, float variance) {
    if (variance < kLeastVariance) return;
    const int bin = within(static_cast<int>(kBinsInOctave * log2f(variance / kLeastVariance)), 0,
                           kOctaves * kBinsInOctave - 1);
    team.count(bins[bin / kBinsInOctave][bin % kBinsInOctave]);
    team.count(octaves[bin / kBinsInOctave]);
  }

  [[nodiscard]] CAMLANE_HOST_DEVICE int count() const {
    int blocks = 0;
    for (const int in_octave : octaves) blocks += in_octave;
    return blocks;
  }

  /// What the quietest of so many blocks show.
  [[nodiscard]] CAMLANE_HOST_DEVICE float low_quantile(int blocks) const {
    // In a still picture with no noise, the few blocks that change are things that move.
    return 10 * count() < blocks ? kLeastVariance : with_below(count() / kQuantileParts) / kQuantileToMean;
  }

  /// Of so many blocks, with those that it was not given taken for the quietest.
  [[nodiscard]] CAMLANE_HOST_DEVICE float median(int blocks) const {
    const int below = count() - 1 - blocks / 2;
    return below < 0 ? kLeastVariance : with_below(below);
  }

  [[nodiscard]] CAMLANE_HOST_DEVICE float with_below(int below) const {
    int octave = 0;
    while (below >= octaves[octave]) below -= octaves[octave++];
    int bin = 0;
    while (below >= bins[octave][bin]) below -= bins[octave][bin++];
    const float place = static_cast<float>(octave) + (static_cast<float>(bin) + 0.5F) / kBinsInOctave;
    return kLeastVariance * exp2f(place);
  }

  std::array<int, kOctaves> octaves;
  Tile<int, kBinsInOctave, kOctaves> bins;
};

struct NoiseSurvey {
  enum Kind { kTemporal, kSpatial, kSteady, kKinds };

  std::array<NoiseHistogram, kKinds> histograms;
  std::array<float, kKinds> low_quantiles;
  std::array<float, kKinds> medians;
};

CAMLANE_HOST_DEVICE NoiseLevel next_level(const Frame& frame, const NoiseSurvey& survey) {
  const float temporal = survey.low_quantiles[NoiseSurvey::kTemporal];
  const float spatial = survey.low_quantiles[NoiseSurvey::kSpatial];
  const float given = frame.sigma * frame.sigma;
  const NoiseLevel fresh = {frame.sigma > 0 ? given : spatial, true};
  if (frame.is_first) return fresh;
  const NoiseLevel known = *frame.noise;
  // A second cut in a row is more likely to be noise that was taken for too little.
  if (!known.is_fresh && temporal > kCutRatio * at_least(known.variance, spatial)) return fresh;
  if (frame.sigma > 0) return {given, false};
  // An encoder leaves the noise of some blocks out, so the quietest say too little.
  const float typical = within(survey.medians[NoiseSurvey::kSteady], 0.0F,
                               kMostTemporalToSpatial * survey.medians[NoiseSurvey::kSpatial]);
  const float measured =
      at_least(within(temporal, kLeastVariance, kMostTemporalToSpatial * spatial), typical);
  return {known.variance + kNoiseAdaptation * (measured - known.variance), false};
}

struct SurveyNoise : PassOver<NoiseSurvey, kMaxImageSide, kMaxImageSide, 1024> {
  template <class Team>
  static CAMLANE_HOST_DEVICE void run(const Team& team, NoiseSurvey& survey, const Frame& frame,
                                      int /*column*/, int /*row*/) {
    team.each(kBinsInOctave, NoiseHistogram::kOctaves, [&](int bin, int octave) {
      for (NoiseHistogram& histogram : survey.histograms) histogram.clear(octave, bin);
    });
    const Size blocks = frame.surveyed();
    team.each_counting(blocks.width, blocks.height, [&](int column, int row) {
      const Match match = frame.matches.row<Match>(frame.survey_step * row)[frame.survey_step * column];
      survey.histograms[NoiseSurvey::kTemporal].add(team, match.temporal_noise);
      survey.histograms[NoiseSurvey::kSpatial].add(team, match.spatial_noise);
      survey.histograms[NoiseSurvey::kSteady].add(team, match.steady_noise);
    });
    team.each(NoiseSurvey::kKinds, 1, [&](int kind, int) {
      survey.low_quantiles[kind] = survey.histograms[kind].low_quantile(blocks.width * blocks.height);
      survey.medians[kind] = survey.histograms[kind].median(blocks.width * blocks.height);
    });
    team.each(1, 1, [&](int, int) { *frame.noise = next_level(frame, survey); });
  }
};

}  // namespace camlane::kernels::denoising
