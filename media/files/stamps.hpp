#pragma once

#include <set>

#include "media/common.hpp"

namespace camlane::media {

/// Gives each frame of one file a time of its own, in the container's ticks. A parser takes a repeated time
/// for none, and the muxer then drops the packet with no error; a player skips it.
class Stamps {
 public:
  explicit Stamps(Nanos tick = 1) : tick_(tick) {}

  /// `time` counts from the file's start, and goes back where frames are stored out of order.
  Nanos next(Nanos time) {
    // Far more than any codec reorders.
    constexpr std::size_t kMostKept = 4096;
    Nanos stamp = (std::max<Nanos>(time, 0) + tick_ / 2) / tick_ * tick_;
    const bool is_forgotten = used_.size() == kMostKept && stamp < *used_.begin();
    if (!used_.empty() && (time >= latest_time_ || is_forgotten)) stamp = std::max(stamp, last() + tick_);
    latest_time_ = used_.empty() ? time : std::max(latest_time_, time);
    while (!used_.insert(stamp).second) stamp += tick_;
    if (used_.size() > kMostKept) used_.erase(used_.begin());
    return stamp;
  }

  /// The highest so far.
  [[nodiscard]] Nanos last() const { return used_.empty() ? 0 : *used_.rbegin(); }

 private:
  Nanos tick_;
  Nanos latest_time_ = 0;
  std::set<Nanos> used_;
};

}  // namespace camlane::media
