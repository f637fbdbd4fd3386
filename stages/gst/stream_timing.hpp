#pragma once

#include <atomic>

#include "stages/gst/library.hpp"

namespace camlane::stages {

/// Gives a stream's frames rising times, and follows its rate.
class FrameTimes {
 public:
  explicit FrameTimes(bool live) : live_(live) {}

  /// The frame's time: its own if it has one that rises, else just after the last. `stated_fps` may be 0.
  Nanos next(std::optional<Nanos> own, double stated_fps, GstClockTime duration);
  void restart() { last_.reset(); }
  [[nodiscard]] double fps() const { return fps_; }

 private:
  bool live_;
  std::optional<Nanos> last_;
  double fps_ = kDefaultFps;
  double mean_gap_ = 0;
  double gaps_ = 0;
};

/// Puts a live stream's times on the monotonic clock. Any thread may use it.
class CaptureClock {
 public:
  explicit CaptureClock(Nanos latency) : latency_(latency) {}

  /// GStreamer's own estimate, which smooths out the network's jitter, unless it cannot be true.
  Nanos moment_of(std::optional<Nanos> running_time, GstElement* pipeline);

 private:
  Nanos latency_;
  std::atomic<Nanos> correction_ = 0;
};

}  // namespace camlane::stages
