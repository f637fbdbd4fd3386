#pragma once

#include <functional>
#include <map>

#include "media/network/rtp_packet.hpp"

namespace camlane::media {

/// Puts packets in order, and tells where some are missing. One in its place is never held back. It is given
/// the time.
class RtpSequencer {
 public:
  using Listener = std::function<void(const RtpPacket& packet, bool follows_loss)>;

  /// `latency` is how long a missing packet is waited for. None for TCP, which keeps the order.
  RtpSequencer(std::optional<Nanos> latency, Listener listener)
      : latency_(latency), listener_(std::move(listener)) {}

  void add(const RtpPacket& packet, Nanos moment);
  /// Gives up on what has been waited for long enough.
  void advance(Nanos moment);

 private:
  struct Held {
    std::string bytes;
    Nanos since = 0;
  };

  void pass_on(const RtpPacket& packet, std::int64_t number);
  void release_first();

  std::optional<Nanos> latency_;
  Listener listener_;
  std::optional<std::uint32_t> ssrc_;
  /// Counted past the 16 bits of a sequence number.
  std::int64_t expected_ = 0;
  std::map<std::int64_t, Held> held_;
  int late_in_a_row_ = 0;
};

}  // namespace camlane::media
