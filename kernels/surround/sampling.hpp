#pragma once

#include <cmath>

#include "kernels/pixel.hpp"
#include "kernels/surround/surround.hpp"

// The surround view's arithmetic, for both backends.
namespace camlane::kernels {

CAMLANE_HOST_DEVICE int camera_of(Spot spot) { return static_cast<int>(spot >> 29); }

/// A spot's place along one axis in 256ths of a pixel, kept where the next pixel exists too.
CAMLANE_HOST_DEVICE int spot_position(Spot share, int bits, int pixels) {
  const int position = (static_cast<int>(share) * pixels >> (bits - 8)) - 128;
  const int positive = position > 0 ? position : 0;
  return positive < pixels * 256 - 257 ? positive : pixels * 256 - 257;
}

CAMLANE_HOST_DEVICE int spot_x(Spot spot, int width) { return spot_position(spot & 0x7FFFU, 15, width); }
CAMLANE_HOST_DEVICE int spot_y(Spot spot, int height) {
  return spot_position((spot >> 15) & 0x3FFFU, 14, height);
}

CAMLANE_HOST_DEVICE std::uint32_t sample(const RigPicture& picture, Spot spot) {
  const int x = spot_x(spot, picture.size.width);
  const int y = spot_y(spot, picture.size.height);
  const auto* upper = picture.plane.row<std::uint32_t>(y >> 8) + (x >> 8);
  const auto* lower = picture.plane.row<std::uint32_t>((y >> 8) + 1) + (x >> 8);
  return mix(mix(upper[0], upper[1], x & 255), mix(lower[0], lower[1], x & 255), y & 255);
}

CAMLANE_HOST_DEVICE bool is_seen(const SurroundJob& job, Spot spot) {
  return spot != kNoSpot && job.cameras[camera_of(spot)].plane.data != nullptr;
}

/// `shade(spot)` gives a camera's colour there, after its gain.
template <class Shade>
CAMLANE_HOST_DEVICE std::uint32_t ground_pixel(const SurroundJob& job, Spot first, int blend, int index,
                                               int x, int y, const Shade& shade) {
  if (blend == kPainted) return first;
  const bool has_first = is_seen(job, first);
  if (has_first && blend == 0) return shade(first);
  const Spot second = job.map.second[index];
  if (!is_seen(job, second)) return has_first ? shade(first) : hatch_pixel(x, y);
  return has_first ? mix(shade(first), shade(second), blend) : shade(second);
}

/// By camera and neighbour: the camera's red, green and blue summed over their overlap, and the count.
using OverlapSums = std::array<std::array<std::array<int, 4>, kMaxRigCameras>, kMaxRigCameras>;

/// Calls `accumulate(total, amount)` for what one patch adds to the sums.
template <class Accumulate>
CAMLANE_HOST_DEVICE void measure_patch(const SurroundJob& job, const OverlapPatch& patch, OverlapSums& sums,
                                       const Accumulate& accumulate) {
  if (!is_seen(job, patch.first[0]) || !is_seen(job, patch.second[0])) return;
  const int one = camera_of(patch.first[0]);
  const int other = camera_of(patch.second[0]);
  std::array<int, 4> in_one = {};
  std::array<int, 4> in_other = {};
  for (int i = 0; i < OverlapPatch::kSpots; ++i) {
    const std::uint32_t a = sample(job.cameras[one], patch.first[i]);
    const std::uint32_t b = sample(job.cameras[other], patch.second[i]);
    // A clipped pixel says nothing of the exposure.
    const int usable = channel(a, 1) < 252 && channel(b, 1) < 252 ? 1 : 0;
    for (int c = 0; c < 4; ++c) {
      in_one[c] += usable * (c < 3 ? channel(a, c) : 1);
      in_other[c] += usable * (c < 3 ? channel(b, c) : 1);
    }
  }
  for (int c = 0; c < 4; ++c) {
    accumulate(sums[one][other][c], in_one[c]);
    accumulate(sums[other][one][c], in_other[c]);
  }
}

/// One camera and channel's part of a least-squares fit of log gains, solved by damped Jacobi steps.
class GainEquation {
 public:
  static constexpr int kSteps = 48;

  GainEquation() = default;
  CAMLANE_HOST_DEVICE GainEquation(const OverlapSums& sums, int camera, int color) {
    // A slight pull towards a gain of 1 fixes the overall level, and holds a camera without overlaps there.
    float total = 1;
    for (int other = 0; other < kMaxRigCameras; ++other) {
      const auto count = static_cast<float>(sums[camera][other][3]);
      // Adding two levels keeps noise in the dark from driving the gains.
      const float floor = 2 * count + 1;
      weights_[other] = count;
      offset_ += count * logf((static_cast<float>(sums[other][camera][color]) + floor) /
                              (static_cast<float>(sums[camera][other][color]) + floor));
      total += count;
    }
    scale_ = 1 / total;
  }

  /// `log_of(camera)` gives the current estimates.
  template <class LogOf>
  [[nodiscard]] CAMLANE_HOST_DEVICE float step(float own, const LogOf& log_of) const {
    float sum = offset_;
    for (int other = 0; other < kMaxRigCameras; ++other) sum += weights_[other] * log_of(other);
    return 0.25F * own + 0.75F * sum * scale_;
  }

 private:
  std::array<float, kMaxRigCameras> weights_ = {};
  float offset_ = 0;
  float scale_ = 1;
};

/// `lowest` is the least of all the log gains. A gain under 1 turns a clipped white grey, so all are lifted,
/// by up to a sixth.
CAMLANE_HOST_DEVICE void adapt_gain(const SurroundJob& job, int camera, int color, float log_gain,
                                    float lowest) {
  log_gain += fminf(-lowest, 0.15F);
  const float current = (*job.gains)[camera].rgb[color];
  const float wanted =
      job.cameras[camera].plane.data == nullptr ? current : fminf(fmaxf(expf(log_gain), 0.33F), 3.0F);
  (*job.next_gains)[camera].rgb[color] = current + job.adaptation * (wanted - current);
}

}  // namespace camlane::kernels
