#include "media/network/rtp_packet.hpp"

#include "media/bitstream/big_endian.hpp"
#include "media/libav/libav.hpp"

namespace camlane::media {

std::optional<RtpPacket> parse_rtp(std::string_view bytes) {
  constexpr std::size_t kFixedHeaderBytes = 12;
  constexpr int kHasPadding = 0x20;
  constexpr int kHasExtension = 0x10;
  if (bytes.size() < kFixedHeaderBytes || (bytes[0] & 0xC0) != 0x80) return {};
  const int type = bytes[1] & 0x7F;
  // RTCP's types, as they read where RTP has its marker and payload type.
  if (type >= 64 && type <= 95) return {};
  std::size_t start = kFixedHeaderBytes + 4 * (bytes[0] & 0x0F);
  if ((bytes[0] & kHasExtension) != 0) {
    if (start + 4 > bytes.size()) return {};
    start += 4 + 4 * read_big_endian(bytes.substr(start + 2, 2));
  }
  const std::size_t padding = (bytes[0] & kHasPadding) != 0 ? static_cast<unsigned char>(bytes.back()) : 0;
  if (start + padding > bytes.size()) return {};
  return RtpPacket{.marker = (bytes[1] & 0x80) != 0,
                   .payload_type = type,
                   .sequence = static_cast<std::uint16_t>(read_big_endian(bytes.substr(2, 2))),
                   .timestamp = read_big_endian(bytes.substr(4, 4)),
                   .ssrc = read_big_endian(bytes.substr(8, 4)),
                   .payload = bytes.substr(start, bytes.size() - start - padding),
                   .bytes = bytes};
}

Nanos RtpTime::of(std::uint32_t timestamp) {
  ticks_ += static_cast<std::int32_t>(timestamp - last_.value_or(timestamp));
  last_ = timestamp;
  return to_nanos(ticks_, {1, clock_rate_});
}

}  // namespace camlane::media
