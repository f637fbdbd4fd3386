#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// Gives every packet of a track a time, whatever its container left out, and closes the jumps of a clock
/// that starts afresh.
class Timeline {
 public:
  // As FFmpeg has them: less than this is a gap or jitter.
  static constexpr Nanos kLongestGap = 10 * kSecond;
  static constexpr Nanos kLongestStepBack = kSecond / 10;

  explicit Timeline(bool has_clock_jumps) : has_clock_jumps_(has_clock_jumps) {}

  /// For each packet, in the order of decoding.
  Nanos place(std::optional<Nanos> pts, std::optional<Nanos> dts, Nanos duration, bool is_key) {
    if (has_clock_jumps_ && dts && last_) {
      const Nanos stated = *dts + offset_;
      if (stated > due_ + kLongestGap || stated < *last_ - kLongestStepBack) offset_ = due_ - *dts;
    }
    // Any container's clock starts again where two files were put end to end. Only its times of showing are
    // sure.
    if (!has_clock_jumps_ && is_key && pts && latest_shown_ &&
        *pts + offset_ < *latest_shown_ - kLongestStepBack)
      offset_ = *latest_shown_ + duration - *pts;
    if (pts) latest_shown_ = std::max(latest_shown_.value_or(*pts + offset_), *pts + offset_);
    if (pts && dts && is_key) delay_ = *pts - *dts;
    if (dts) {
      last_ = *dts + offset_;
    } else if (pts && !last_) {
      last_ = *pts;
    } else {
      last_ = due_;
    }
    due_ = *last_ + duration;
    return pts ? *pts + offset_ : *last_ + delay_;
  }

 private:
  bool has_clock_jumps_;
  /// The decoding time of the last packet, and the one expected of the next.
  std::optional<Nanos> last_;
  Nanos due_ = 0;
  std::optional<Nanos> latest_shown_;
  Nanos offset_ = 0;
  /// From decoding to showing, as of the last key frame.
  Nanos delay_ = 0;
};

}  // namespace camlane::media
