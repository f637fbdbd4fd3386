#pragma once

#include "media/coded_format.hpp"

namespace camlane::media {

/// A stream's rate. Network cameras often state none, or a wrong one, so the frames' times are asked too.
class FrameRate {
 public:
  explicit FrameRate(bool live) : live_(live) {}

  [[nodiscard]] double fps() const { return fps_; }

  /// Returns the frame's time, moved past the last one's if it was not.
  Nanos add_frame(std::optional<Nanos> given, double stated_fps) {
    const Nanos period = from_seconds(1 / fps_);
    Nanos time = given.value_or(last_time_ ? *last_time_ + period : 0);
    if (last_time_) {
      if (time <= *last_time_) time = *last_time_ + (live_ ? kMillisecond : period);
      const double gap = std::clamp(to_seconds(time - *last_time_), 0.001, 5.0);
      ++gaps_;
      mean_gap_ += (gap - mean_gap_) / static_cast<double>(std::min(gaps_, kGapsInMean));
      if (gaps_ >= kFewestGaps) fps_ = 1 / mean_gap_;
    }
    const bool is_belied = live_ && gaps_ >= kGapsInMean && std::abs(stated_fps * mean_gap_ - 1) >= 0.2;
    if (stated_fps > 0 && stated_fps <= kHighestStatedFps && !is_belied) fps_ = stated_fps;
    last_time_ = time;
    return time;
  }

 private:
  static constexpr std::int64_t kFewestGaps = 4;
  static constexpr std::int64_t kGapsInMean = 30;

  bool live_;
  std::optional<Nanos> last_time_;
  double fps_ = kDefaultFps;
  double mean_gap_ = 0;
  std::int64_t gaps_ = 0;
};

}  // namespace camlane::media
