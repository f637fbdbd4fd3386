#pragma once

#include <algorithm>
#include <optional>

#include "pipeline/base/clock.hpp"

namespace camlane::pipeline {

/// Picks at most `fps` of a feed's frames a second: those nearest to the ticks of a clock that starts at the
/// first. It sees only their times, so a file gives the same frames in every run.
class RateLimiter {
 public:
  explicit RateLimiter(double fps) : fps_(fps), period_(from_seconds(1 / fps)) {}

  [[nodiscard]] double fps() const { return fps_; }

  /// Asked once for each frame, in order. `interval` is the usual time from one of them to the next.
  bool admits(Nanos time, Nanos interval) {
    if (tick_ && time < *tick_ - std::min(interval, period_) / 2) return false;
    // After a gap the clock starts again, so that no burst makes up for it.
    if (!tick_ || time > *tick_ + period_ / 2) tick_ = time;
    *tick_ += period_;
    return true;
  }

 private:
  double fps_;
  Nanos period_;
  /// The next one.
  std::optional<Nanos> tick_;
};

}  // namespace camlane::pipeline
