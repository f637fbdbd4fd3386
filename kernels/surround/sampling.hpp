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

CAMLANE_HOST_DEVICE bool is_seen(const SurroundJob& job, const OverlapPatch& patch) {
  return is_seen(job, patch.first[0]) && is_seen(job, patch.second[0]);
}

/// What one of a patch's spots adds to the sums of its first camera, and of its second: red, green, blue and
/// the count, a byte each.
CAMLANE_HOST_DEVICE std::array<std::uint32_t, 2> measure_spot(const SurroundJob& job,
                                                              const OverlapPatch& patch, int spot) {
  const std::uint32_t a = sample(job.cameras[camera_of(patch.first[0])], patch.first[spot]);
  const std::uint32_t b = sample(job.cameras[camera_of(patch.second[0])], patch.second[spot]);
  // A clipped pixel says nothing of the exposure.
  if (channel(a, 1) >= 252 || channel(b, 1) >= 252) return {};
  constexpr std::uint32_t kCountedOnce = 1 << 24;
  return {(a & ~kOpaque) | kCountedOnce, (b & ~kOpaque) | kCountedOnce};
}

CAMLANE_HOST_DEVICE float log_of_ratio(float above, float below) {
#ifdef __CUDA_ARCH__
  return __logf(__fdividef(above, below));
#else
  return logf(above / below);
#endif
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
      offset_ += count * log_of_ratio(static_cast<float>(sums[other][camera][color]) + floor,
                                      static_cast<float>(sums[camera][other][color]) + floor);
      total += count;
    }
    const float scale = kDamping / total;
    for (float& weight : weights_) weight *= scale;
    offset_ *= scale;
  }

  /// `log_of(camera)` gives the current estimates.
  template <class LogOf>
  [[nodiscard]] CAMLANE_HOST_DEVICE float step(float own, const LogOf& log_of) const {
    // Two short chains, since a GPU's frame waits for these steps.
    std::array<float, 2> sums = {offset_, (1 - kDamping) * own};
    for (int other = 0; other < kMaxRigCameras; ++other) sums[other % 2] += weights_[other] * log_of(other);
    return sums[0] + sums[1];
  }

 private:
  static constexpr float kDamping = 0.75F;

  std::array<float, kMaxRigCameras> weights_ = {};
  float offset_ = 0;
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
