#include "stages/recording/run_clock.hpp"

#include <ctime>

namespace camlane::stages {
namespace {

Nanos within_utc(Nanos utc) { return std::clamp<Nanos>(utc, 0, kLatestUtc); }

Nanos reading_at(const ClockStep& mark, Nanos time) {
  return mark.utc + (std::clamp(time, -kLongestRun, kLongestRun) - mark.time);
}

}  // namespace

std::string utc_text(TimeSpan utc) {
  return iso_utc(within_utc(utc.from)) + " to " + iso_utc(within_utc(utc.to));
}

RunClock RunClock::as_it_read(Nanos started_utc, const std::vector<ClockStep>& steps) {
  RunClock clock;
  clock.marks_ = {{0, within_utc(started_utc)}};
  for (const ClockStep& step : steps)
    clock.marks_.push_back(
        {std::max(step.time, clock.marks_.back().time), within_utc(step.utc), step.reason});
  return clock;
}

RunClock RunClock::corrected(Nanos started_utc, const std::vector<ClockStep>& steps) {
  const std::vector<ClockStep> read = as_it_read(started_utc, steps).marks_;
  RunClock clock;
  clock.marks_.clear();
  // From the newest back, each stretch is moved by all that the clock was set by since.
  Nanos correction = 0;
  for (std::size_t i = read.size(); i-- > 0;) {
    const Nanos utc = within_utc(std::min(correction, kLatestUtc - read[i].utc) + read[i].utc);
    if (i > 0 && read[i].reason == ClockStep::Reason::set) {
      correction = utc - reading_at(read[i - 1], read[i].time);
    } else {
      clock.marks_.push_back({read[i].time, utc, read[i].reason});
    }
  }
  std::reverse(clock.marks_.begin(), clock.marks_.end());
  return clock;
}

Nanos RunClock::utc_at(Nanos time) const {
  const auto later = std::partition_point(marks_.begin() + 1, marks_.end(),
                                          [&](const ClockStep& mark) { return mark.time <= time; });
  return within_utc(reading_at(later[-1], time));
}

TimeSpan RunClock::utc_of(TimeSpan times) const { return {utc_at(times.from), utc_at(times.to - 1) + 1}; }

TimeSpan RunClock::times_of(TimeSpan utc) const {
  std::optional<TimeSpan> found;
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    const ClockStep& mark = marks_[i];
    const Nanos begins = i == 0 ? -kLongestRun : mark.time;
    const Nanos ends = i + 1 < marks_.size() ? marks_[i + 1].time : kLongestRun;
    const TimeSpan part = {std::max(utc.from - mark.utc + mark.time, begins),
                           std::min(utc.to - mark.utc + mark.time, ends)};
    if (!part.is_empty()) found = {found.value_or(part).from, part.to};
  }
  return found.value_or(TimeSpan{0, 0});
}

std::vector<TimeSpan> RunClock::split(TimeSpan times) const {
  std::vector<TimeSpan> parts = {times};
  for (auto mark = marks_.begin() + 1; mark != marks_.end(); ++mark) {
    if (mark->time <= parts.back().from || mark->time >= times.to) continue;
    parts.back().to = mark->time;
    parts.push_back({mark->time, times.to});
  }
  return parts;
}

ClockWatch::ClockWatch(Nanos epoch) : epoch_(epoch), noted_(read()), started_utc_(epoch + noted_.wall) {}

ClockWatch::Reading ClockWatch::read() {
  constexpr int kTries = 10;
  Reading reading;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const Nanos moment = now();
    timespec boot = {};
    clock_gettime(CLOCK_BOOTTIME, &boot);
    reading = {moment, utc_now() - moment, boot.tv_sec * kSecond + boot.tv_nsec - moment};
    // A thread that was put aside between the clocks would see a step.
    if (now() - moment < kMillisecond / 10) break;
  }
  return reading;
}

std::optional<ClockStep> ClockWatch::look() {
  // NTP slews both clocks alike, and steps only by more than this.
  constexpr Nanos kSmallestStep = 20 * kMillisecond;
  // 500 parts in a million, the most that NTP allows a clock.
  constexpr int kDriftDivisor = 2000;
  const Reading reading = read();
  const Nanos step = reading.wall - noted_.wall;
  if (std::abs(step) < kSmallestStep) return {};
  const Reading before = std::exchange(noted_, reading);
  ClockStep found = {reading.moment - epoch_, reading.moment + reading.wall};
  if (std::abs(step) <= (reading.moment - before.moment) / kDriftDivisor)
    found.reason = ClockStep::Reason::drift;
  // A step that the time asleep accounts for, as far as a clock keeps it.
  const Nanos slept = reading.suspended - before.suspended;
  if (slept >= kSmallestStep && std::abs(step - slept) < kSecond) found.reason = ClockStep::Reason::pause;
  return found;
}

}  // namespace camlane::stages
