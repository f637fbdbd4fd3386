#pragma once

#include <functional>

#include "media/coded_format.hpp"
#include "media/network/rtp_packet.hpp"

namespace camlane::media {

/// One picture's NAL units, as a byte stream.
struct RtpFrame {
  std::string bytes;
  std::uint32_t timestamp = 0;
  /// Of its last packet.
  Nanos arrived = 0;
  /// Some of its packets are missing.
  bool is_damaged = false;
  /// It is whole, and at least one frame before it did not come at all.
  bool follows_loss = false;
};

/// Puts H.264 (RFC 6184) and H.265 (RFC 7798) frames together. A frame ends at its marker, with no wait for
/// the next. Cameras also mark parameter sets, or every slice, or nothing, so the units have the last word.
class RtpDepacketizer {
 public:
  RtpDepacketizer(VideoCodec codec, std::function<void(RtpFrame)> listener)
      : codec_(codec), listener_(std::move(listener)) {}

  /// In order. Throws at a frame that is past the limit.
  void add(const RtpPacket& packet, bool follows_loss, Nanos moment);
  /// Ends a marked frame that nothing has followed for a while.
  void advance(Nanos moment);

 private:
  /// Whether a marker ends a frame. It is known once a marked slice has been followed by another unit.
  enum class Markers { untested, end_frames, end_slices };

  void note_loss(std::uint32_t next_timestamp);
  void add_aggregate(std::string_view units, std::uint32_t timestamp);
  void add_fragment(std::string_view payload, std::uint32_t timestamp);
  void begin_unit(std::string_view header, std::string_view body, std::uint32_t timestamp);
  void finish_frame();
  [[nodiscard]] std::size_t header_bytes() const { return codec_ == VideoCodec::h265 ? 2 : 1; }

  VideoCodec codec_;
  std::function<void(RtpFrame)> listener_;
  RtpFrame frame_;
  bool has_slice_ = false;
  bool is_in_fragment_ = false;
  bool is_marked_ = false;
  Markers markers_ = Markers::untested;
  std::optional<std::uint32_t> last_timestamp_;
};

}  // namespace camlane::media
