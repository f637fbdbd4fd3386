#pragma once

#include <map>

#include "media/packet.hpp"

namespace camlane::media {

/// Gives each frame its packet's time, and counts the packets whose frame never came. AVI, bare streams and
/// files remuxed from them are stamped in the order of decoding, and their times are put in the order of
/// showing.
class FrameTimes {
 public:
  /// For each packet that should give a frame.
  void expect(std::int64_t index, Nanos time) { pending_.emplace(index, time); }

  /// For each frame, in the order of showing. None if its packet was not expected.
  std::optional<Nanos> take(const PacketInfo& packet) {
    // More than any codec reorders.
    constexpr std::int64_t kLongestWait = 64;
    give_up_before(packet.access == RandomAccess::closed ? packet.index : packet.index - kLongestWait);
    const auto own = pending_.find(packet.index);
    if (own == pending_.end()) return {};
    for (auto earlier = pending_.begin(); earlier != own; ++earlier) {
      if (earlier->second < own->second) std::swap(earlier->second, own->second);
    }
    return pending_.extract(own).mapped();
  }

  void give_up_before(std::int64_t index) {
    const auto end = pending_.lower_bound(index);
    missing_ += std::distance(pending_.begin(), end);
    pending_.erase(pending_.begin(), end);
  }

  [[nodiscard]] std::int64_t missing() const { return missing_; }

 private:
  std::map<std::int64_t, Nanos> pending_;
  std::int64_t missing_ = 0;
};

}  // namespace camlane::media
