#pragma once

#include "kernels/denoise/passes.hpp"

// The arithmetic of the pass that adds a frame to the history: a Kalman filter for each pixel. What a pixel's
// surroundings have changed by, beyond what noise explains, counts against its history.
namespace camlane::kernels::denoising {

/// A block's pixels look this far outside it.
inline constexpr int kRim = kWindow / 2;
inline constexpr int kBlockWithRim = kBlock + 2 * kRim;

/// The weights that move the history by a fraction of a pixel. The first is for the pixel two before.
inline constexpr int kTaps = 6;
inline constexpr int kTapsBefore = 2;
using Taps = std::array<float, kTaps>;

/// Lanczos's kernel, since a softer one's blur would add up from frame to frame.
CAMLANE_HOST_DEVICE float lanczos(int tap, float fraction) {
  constexpr float kPi = 3.14159265F;
  const float angle = kPi * at_least(fabsf(static_cast<float>(tap - kTapsBefore) - fraction), 1e-3F);
#ifdef __CUDA_ARCH__
  return __sinf(angle) * __sinf(angle * (1.0F / 3)) * reciprocal(angle * angle);
#else
  return sinf(angle) * sinf(angle / 3) / (angle * angle);
#endif
}

CAMLANE_HOST_DEVICE Taps normalized(Taps taps) {
  float total = 0;
  for (const float tap : taps) total += tap;
  const float share = reciprocal(total);
  for (float& tap : taps) tap *= share;
  return taps;
}

/// What is the same for all of a block's pixels.
struct BlockUpdate {
  CAMLANE_HOST_DEVICE BlockUpdate(const Frame& frame, int column, int row)
      : match(frame.matches.row<Match>(row)[column]),
        nearest{static_cast<int>(rintf(match.x)), static_cast<int>(rintf(match.y))},
        fraction(fabsf(match.x - rintf(match.x)) + fabsf(match.y - rintf(match.y))),
        per_noise(reciprocal(frame.noise->variance)),
        drift(kDrift + fraction * (kInterpolationDrift +
                                   kTextureDrift * at_least(match.spatial_noise * per_noise - 1, 0.0F))),
        // The exposure lifts the surroundings too. A thing that crosses the block does not, and would leave a
        // trail.
        lift(median_of(0, match.lift,
                       kMostLiftToAround * median_around(frame, frame.matches, column, row, &Match::lift))) {}

  /// `variance` is the history's. `texture` is the mean squared change around the pixel, and `shade` the
  /// squared mean change, both summed over the colours.
  [[nodiscard]] CAMLANE_HOST_DEVICE Estimate updated(Estimate taken, const Rgb& change, float variance,
                                                     float texture, float shade) const {
    const float per_color_noise = per_noise * (1.0F / 3);
    const float expected = 1 + variance;
    const float of_texture = kTextureWeight * (texture * per_color_noise - kTextureAllowance * expected);
    const float of_shade =
        kShadeWeight * (shade * per_color_noise - kShadeAllowance / (kWindow * kWindow) * expected);
    const float kept = reciprocal(expected + drift + at_least(at_least(of_texture, of_shade), 0.0F));
    for (int c = 0; c < 3; ++c) taken.color[c] -= kept * change[c];
    taken.variance = 1 - kept;
    return taken;
  }

  /// A pixel's say in the block's noise. Fine texture that moves is never predicted well, so it falls with
  /// `slopes`: the squared steps in the history's brightness to the four corners around it.
  [[nodiscard]] CAMLANE_HOST_DEVICE float say_of(float slopes) const {
    const float roughness = 1 + kRoughnessWeight * reciprocal(match.spatial_noise + 1) * slopes;
    return reciprocal(roughness * roughness);
  }

  /// From the block's mean `texture` of single pixels, and its mean `shade`, each without the history's own
  /// variance. White noise gives the same variance both ways.
  CAMLANE_HOST_DEVICE void note_noise(Match& stored, float texture, float shade) const {
    const float fine = texture / 3;
    const float coarse = shade * (kWindow * kWindow) / 3;
    stored.temporal_noise = fine;
    stored.steady_noise = fraction > 0 ? 0 : fine + kCoarseShare * (coarse - fine);
  }

  Match match;
  Shift nearest;
  /// How far the motion is from `nearest`, along both axes.
  float fraction;
  float per_noise;
  float drift;
  float lift;
};

}  // namespace camlane::kernels::denoising
