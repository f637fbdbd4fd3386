#include "stages/gst/stream_timing.hpp"

namespace camlane::stages {

Nanos FrameTimes::next(std::optional<Nanos> own, double stated_fps, GstClockTime duration) {
  Nanos time = own.value_or(last_ ? *last_ + from_seconds(1 / fps_) : 0);
  if (last_ && time <= *last_) time = *last_ + (live_ ? kMillisecond : from_seconds(1 / fps_));
  // Network cameras often state no rate, or a wrong one, so the times are asked too.
  if (!last_ && GST_CLOCK_TIME_IS_VALID(duration) && duration >= kMillisecond)
    fps_ = 1 / to_seconds(static_cast<Nanos>(duration));
  if (last_) {
    const double gap = std::clamp(to_seconds(time - *last_), 0.001, 5.0);
    mean_gap_ += (gap - mean_gap_) / std::min(++gaps_, 30.0);
    if (gaps_ >= 4) fps_ = 1 / mean_gap_;
  }
  const bool plausible = stated_fps > 0 && stated_fps <= 1000;
  if (plausible && (!live_ || gaps_ < 30 || std::abs(stated_fps * mean_gap_ - 1) < 0.2)) fps_ = stated_fps;
  last_ = time;
  return time;
}

Nanos CaptureClock::moment_of(std::optional<Nanos> running_time, GstElement* pipeline) {
  const Nanos moment = now();
  if (!running_time) return moment;
  const Nanos estimate =
      static_cast<Nanos>(gst_element_get_base_time(pipeline)) + *running_time + correction_;
  if (estimate <= moment + kSecond / 4 && estimate >= moment - latency_ - 10 * kSecond) return estimate;
  correction_ += moment - estimate;
  return moment;
}

}  // namespace camlane::stages
