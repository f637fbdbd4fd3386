#pragma once

#include <algorithm>

#include "stages/common.hpp"

namespace camlane::stages {

inline constexpr Nanos kYear = 366 * 86400 * kSecond;
// Times are held within these, so that no sum of them overflows.
inline constexpr Nanos kLongestRun = 20 * kYear;
inline constexpr Nanos kLatestUtc = 200 * kYear;

/// From one moment up to another, which is not in it. By default it has no ends.
struct TimeSpan {
  Nanos from = -kLongestRun;
  Nanos to = kLatestUtc;

  [[nodiscard]] bool is_empty() const { return to <= from; }
  /// As much of it as lies in `other`.
  [[nodiscard]] TimeSpan within(TimeSpan other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }
  /// The shortest that has both.
  [[nodiscard]] TimeSpan widened_to(TimeSpan other) const {
    return {std::min(from, other.from), std::max(to, other.to)};
  }
};

/// Such as "2026-01-01T08:00:00.000Z to 2026-01-01T08:00:10.000Z".
std::string utc_text(TimeSpan utc);

/// The wall clock has moved against the clock that times the frames.
struct ClockStep {
  enum class Reason {
    /// It was wrong until then.
    set,
    /// It was corrected by no more than a clock drifts.
    drift,
    /// Time passed that the run did not count, as in a suspend.
    pause
  };

  /// From the start of the run.
  Nanos time = 0;
  /// What it read then, after the step.
  Nanos utc = 0;
  Reason reason = Reason::set;
};

/// Turns a run's times into UTC and back.
class RunClock {
 public:
  /// A clock that is set corrects the times before that too.
  static RunClock corrected(Nanos started_utc, const std::vector<ClockStep>& steps);
  /// What the wall clock read at each moment, right or wrong.
  static RunClock as_it_read(Nanos started_utc, const std::vector<ClockStep>& steps);

  [[nodiscard]] Nanos utc_at(Nanos time) const;
  [[nodiscard]] TimeSpan utc_of(TimeSpan times) const;
  /// From the first moment of the run that lies in `utc` to the last.
  [[nodiscard]] TimeSpan times_of(TimeSpan utc) const;
  /// `times`, cut at each step.
  [[nodiscard]] std::vector<TimeSpan> split(TimeSpan times) const;

 private:
  /// In order. The first also holds for the times before it.
  std::vector<ClockStep> marks_ = {ClockStep()};
};

/// Notices the steps of this machine's wall clock. One thread uses it at a time.
class ClockWatch {
 public:
  /// `epoch` is the start of the run on the monotonic clock.
  explicit ClockWatch(Nanos epoch);

  /// By the wall clock as it was when the watch began.
  [[nodiscard]] Nanos started_utc() const { return started_utc_; }
  /// The step since the last call, if there was one.
  std::optional<ClockStep> look();

 private:
  /// The other clocks, as they differ from the monotonic one at `moment`.
  struct Reading {
    Nanos moment = 0;
    Nanos wall = 0;
    Nanos suspended = 0;
  };
  static Reading read();

  Nanos epoch_;
  Reading noted_;
  Nanos started_utc_;
};

}  // namespace camlane::stages
