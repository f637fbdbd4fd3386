#pragma once

#include <utility>

#include "media/libav/libav.hpp"

namespace camlane::media {

/// Finds the frames that a transport stream has lost whole, which no decoder reports. The stream's counters
/// skip there, but they also do where files were joined, and in some muxers all the time. So it is a loss
/// only if time is missing there too.
class LossWatch {
 public:
  /// Next to a key frame, a loss looks like a join.
  enum class Finding { nothing, loss, loss_or_join };

  /// For each packet of the track, with whether the counter has skipped since the last. `period` is the
  /// track's, in its own ticks. A finding comes up to two packets late.
  Finding add(const AVPacket& packet, bool counter_skips, std::int64_t period) {
    // A mark as corrupt is on the frame that was being gathered, and FFmpeg's parser may be one behind.
    constexpr int kReach = 3;
    const bool has_gap = follows_a_gap(packet, period);
    suspects_ = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0 ? kReach : std::max(suspects_ - 1, 0);
    if ((counter_skips || suspects_ > 0) && has_gap && undecided_ == 0) undecided_ = kReach;
    if (undecided_ == 0) return Finding::nothing;
    if ((packet.flags & AV_PKT_FLAG_KEY) != 0) {
      undecided_ = 0;
      return Finding::loss_or_join;
    }
    return --undecided_ == 0 ? Finding::loss : Finding::nothing;
  }

  /// After the last packet, when no key frame can follow a gap.
  Finding finish() { return std::exchange(undecided_, 0) > 0 ? Finding::loss : Finding::nothing; }

 private:
  bool follows_a_gap(const AVPacket& packet, std::int64_t period) {
    // FFmpeg gives no duration where the codec's header states no rate.
    const std::int64_t expected = packet.duration > 0 ? packet.duration : std::max(period, last_step_);
    const bool is_timed = packet.dts != AV_NOPTS_VALUE && last_dts_ != AV_NOPTS_VALUE;
    last_step_ = is_timed ? av_sat_sub64(packet.dts, last_dts_) : 0;
    last_dts_ = packet.dts;
    return last_step_ / 3 > expected / 2;
  }

  std::int64_t last_dts_ = AV_NOPTS_VALUE;
  std::int64_t last_step_ = 0;
  /// How many packets the last mark may still stand for.
  int suspects_ = 0;
  /// For how many more a key frame is awaited after a gap.
  int undecided_ = 0;
};

}  // namespace camlane::media
