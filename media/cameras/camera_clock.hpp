#pragma once

#include <deque>

#include "media/common.hpp"

namespace camlane::media {

/// Puts a network camera's frames on our clock. They keep the camera's own spacing, whatever the network or a
/// pause of ours does to their arrival. The clock is anchored to the frames that came quickest, and is mended
/// where it jumps, stands still or runs at the wrong rate. It is given the time.
class CameraClock {
 public:
  /// No frame is placed before `not_before`, since an earlier connection's clock may have been ahead.
  explicit CameraClock(Nanos not_before = 0) : not_before_(not_before) {}

  /// For each frame in the order of decoding. `is_reordered` says that it may be shown before the last one.
  Nanos place(std::optional<Nanos> camera_time, Nanos arrived, bool is_reordered);

 private:
  /// The frame that is shown last so far.
  struct Newest {
    std::optional<Nanos> camera_time;
    Nanos arrived = 0;
    Nanos time = 0;
  };

  /// A stretch of steady arrivals. If even its quickest frame was late, the camera's clock is behind.
  struct Window {
    Nanos length = 0;
    Nanos first_lateness = 0;
    Nanos least_lateness = 0;
    Nanos made_up = 0;
  };

  [[nodiscard]] bool is_plausible(Nanos step, Nanos arrived) const;
  [[nodiscard]] Nanos guess_step(Nanos arrived) const;
  /// For a camera with no clock, such as most that send MJPEG over HTTP.
  Nanos step_by_arrival(Nanos arrived);
  Nanos corrected(Nanos step, Nanos arrived);
  void watch_lateness(Nanos lateness, Nanos steady_time);

  Nanos not_before_;
  std::optional<Newest> newest_;
  /// The camera's usual step. 0 until it has made one.
  Nanos period_ = 0;
  /// The latest, apart from stalls and bursts.
  std::deque<Nanos> arrival_gaps_;
  /// Our time for each unit of the camera's, over the last step.
  double rate_ = 1;
  Window window_;
  /// How far it was behind in the last window, which is made up over this one.
  Nanos behind_ = 0;
};

}  // namespace camlane::media
