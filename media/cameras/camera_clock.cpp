#include "media/cameras/camera_clock.hpp"

#include <numeric>

namespace camlane::media {
namespace {

/// The time over which an error is mended.
constexpr Nanos kSettlingTime = 2 * kSecond;
/// More frames than a camera reorders.
constexpr int kLongestReorder = 16;

Nanos scaled(Nanos time, double factor) { return std::llround(static_cast<double>(time) * factor); }

double share_of_settling_time(Nanos time) { return to_seconds(time) / to_seconds(kSettlingTime); }

/// The share that is taken off a step while the clock is ahead. Servers begin with up to a second of video
/// that they have kept, and that is lost gently. Only a clock that runs fast gets further ahead.
double shortening_for(Nanos lead) {
  constexpr double kGentle = 0.1;
  constexpr double kMost = 0.9;
  const double urgent = share_of_settling_time(std::max<Nanos>(lead - kSecond, 0));
  return std::min(std::min(share_of_settling_time(lead), kGentle) + urgent, kMost);
}

}  // namespace

Nanos CameraClock::place(std::optional<Nanos> camera_time, Nanos arrived, bool is_reordered) {
  if (!newest_) {
    newest_ = {camera_time, arrived, std::max(arrived, not_before_)};
    return newest_->time;
  }
  const bool has_clock = camera_time && newest_->camera_time;
  const Nanos step = has_clock ? *camera_time - *newest_->camera_time : 0;
  if (is_reordered && step < 0 && -step < std::max(kSecond, kLongestReorder * period_))
    return newest_->time + scaled(step, rate_);

  Nanos time = newest_->time;
  if (is_plausible(step, arrived)) {
    const Nanos ours = corrected(step, arrived);
    rate_ = to_seconds(ours) / to_seconds(step);
    // One gap says little of the period.
    period_ = period_ == 0 ? step : period_ + (std::min(step, 2 * period_) - period_) / 4;
    time += ours;
  } else {
    time += period_ > 0 ? guess_step(arrived) : step_by_arrival(arrived);
  }
  newest_ = {camera_time, arrived, time};
  return time;
}

/// A frame may be late by any time, but cannot come long before it is taken.
bool CameraClock::is_plausible(Nanos step, Nanos arrived) const {
  const Nanos lead = newest_->time + step - arrived;
  const Nanos earlier_lead = std::max<Nanos>(newest_->time - newest_->arrived, 0);
  const Nanos slack = period_ == 0 ? kSettlingTime : std::max(kSecond / 2, 4 * period_);
  return step > 0 && lead - earlier_lead <= slack;
}

Nanos CameraClock::guess_step(Nanos arrived) const {
  const Nanos waited = arrived - newest_->arrived;
  const Nanos until_arrival = arrived - newest_->time;
  // The usual step fits also within a burst, but must not run ahead for long.
  const bool is_in_step = waited < 2 * period_ && until_arrival > -kSecond / 2;
  return is_in_step ? period_ : std::max(until_arrival, kMillisecond);
}

/// The frame that ends a stall was taken when the stall began, and a burst's frames were taken after it.
Nanos CameraClock::step_by_arrival(Nanos arrived) {
  const Nanos waited = arrived - newest_->arrived;
  const Nanos until_arrival = std::max(arrived - newest_->time, kMillisecond);
  constexpr int kGapsInMean = 8;
  const Nanos usual = std::ssize(arrival_gaps_) < kGapsInMean
                          ? 0
                          : std::reduce(arrival_gaps_.begin(), arrival_gaps_.end()) / kGapsInMean;
  const bool is_behind = newest_->arrived - newest_->time > usual / 2;
  const bool ends_stall = usual > 0 && !is_behind && waited > 3 * usual;
  const bool is_in_burst = is_behind && waited < usual / 2;
  if (ends_stall || is_in_burst) return std::min(usual, until_arrival);
  arrival_gaps_.push_back(std::max(waited, kMillisecond));
  if (std::ssize(arrival_gaps_) > kGapsInMean) arrival_gaps_.pop_front();
  return until_arrival;
}

Nanos CameraClock::corrected(Nanos step, Nanos arrived) {
  const Nanos lateness = arrived - (newest_->time + step);
  // Neither a stall nor the burst after it counts for much.
  const Nanos steady_time = std::min(arrived - newest_->arrived, std::max(2 * step, kSecond / 10));
  watch_lateness(lateness, steady_time);
  if (lateness < 0) return std::max<Nanos>(step - scaled(step, shortening_for(-lateness)), 1);
  const Nanos made_up = std::min(lateness, scaled(behind_, share_of_settling_time(steady_time)));
  window_.made_up += made_up;
  return step + made_up;
}

void CameraClock::watch_lateness(Nanos lateness, Nanos steady_time) {
  if (window_.length == 0) window_.first_lateness = window_.least_lateness = lateness;
  window_.length += steady_time;
  window_.least_lateness = std::min(window_.least_lateness, lateness);
  if (window_.length < kSettlingTime) return;
  // A slow link that catches up by itself needs no help.
  const bool is_catching_up = window_.first_lateness - lateness > window_.made_up + window_.length / 20;
  behind_ = is_catching_up ? 0 : std::max<Nanos>(window_.least_lateness, 0);
  // A clock that runs slow will lose as much again, as when a camera halves its rate at night.
  if (window_.made_up > window_.length / 20) behind_ += window_.made_up;
  window_ = {};
}

}  // namespace camlane::media
