#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// A view of one packet, as in RFC 3550.
struct RtpPacket {
  bool marker = false;
  int payload_type = 0;
  std::uint16_t sequence = 0;
  std::uint32_t timestamp = 0;
  std::uint32_t ssrc = 0;
  std::string_view payload;
  /// With its header.
  std::string_view bytes;
};

/// None for RTCP, and for a packet whose lengths do not add up.
std::optional<RtpPacket> parse_rtp(std::string_view bytes);

/// Turns timestamps that wrap into a time that goes on.
class RtpTime {
 public:
  explicit RtpTime(int clock_rate) : clock_rate_(clock_rate) {}

  /// From the first timestamp.
  Nanos of(std::uint32_t timestamp);

 private:
  int clock_rate_;
  std::optional<std::uint32_t> last_;
  std::int64_t ticks_ = 0;
};

}  // namespace camlane::media
