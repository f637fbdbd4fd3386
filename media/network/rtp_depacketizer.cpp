#include "media/network/rtp_depacketizer.hpp"

#include "media/bitstream/big_endian.hpp"
#include "media/bitstream/nal_units.hpp"

namespace camlane::media {
namespace {

constexpr int kH264Aggregate = 24;
constexpr int kH264Fragment = 28;
constexpr int kH265Aggregate = 48;
constexpr int kH265Fragment = 49;

/// Delimiters and the sets of a whole sequence.
bool always_begins_picture(int type, VideoCodec codec) {
  if (codec == VideoCodec::h265) return type == kH265Vps || type == kH265Sps || type == kH265Delimiter;
  return type == kH264Sps || type == kH264Delimiter;
}

/// Picture parameter sets and SEI, which may also stand between a picture's slices.
bool may_begin_picture(int type, VideoCodec codec) {
  if (codec == VideoCodec::h265) return type == kH265Pps || type == kH265PrefixSei;
  return type == kH264Sei || type == kH264Pps;
}

/// Some cameras leave it on what their encoder gives.
std::string_view without_start_code(std::string_view unit) {
  for (const std::string_view code : {kStartCode, kStartCode.substr(1)}) {
    if (unit.starts_with(code)) return unit.substr(code.size());
  }
  return unit;
}

}  // namespace

void RtpDepacketizer::add(const RtpPacket& packet, bool follows_loss, Nanos moment) {
  if (follows_loss) note_loss(packet.timestamp);
  const std::string_view payload = without_start_code(packet.payload);
  if (payload.size() < header_bytes()) return;
  const bool is_h265 = codec_ == VideoCodec::h265;
  const int type = nal_type_of(payload[0], codec_);
  if (type == (is_h265 ? kH265Fragment : kH264Fragment)) {
    add_fragment(payload, packet.timestamp);
  } else if (type == (is_h265 ? kH265Aggregate : kH264Aggregate)) {
    add_aggregate(payload.substr(header_bytes()), packet.timestamp);
  } else if (type < (is_h265 ? kH265Aggregate : kH264Aggregate)) {
    begin_unit(payload.substr(0, header_bytes()), payload.substr(header_bytes()), packet.timestamp);
  }
  if (frame_.bytes.size() > kMostFrameBytes)
    fail("the camera sends a frame of more than {}", format_bytes(kMostFrameBytes));
  frame_.arrived = moment;
  if (is_in_fragment_) return;
  // A few cameras send parameter sets and a key frame as one unit, with start codes inside.
  if (!has_slice_ && !read_access_unit(frame_.bytes, codec_).slices.empty()) {
    has_slice_ = true;
    frame_.timestamp = packet.timestamp;
  }
  is_marked_ = packet.marker && has_slice_;
  if (is_marked_ && markers_ == Markers::end_frames) finish_frame();
}

void RtpDepacketizer::advance(Nanos moment) {
  // A picture's slices come together.
  constexpr Nanos kLongestGap = 50 * kMillisecond;
  if (is_marked_ && markers_ == Markers::untested && moment - frame_.arrived >= kLongestGap) finish_frame();
}

void RtpDepacketizer::note_loss(std::uint32_t next_timestamp) {
  const bool was_whole = is_marked_ && markers_ != Markers::end_slices;
  const bool was_cut = has_slice_ && !was_whole;
  is_in_fragment_ = false;
  if (was_cut) frame_.is_damaged = true;
  if (has_slice_ && next_timestamp != frame_.timestamp) finish_frame();
  if (was_cut) return;
  if (has_slice_) {
    frame_.is_damaged = true;
  } else {
    frame_.follows_loss = true;
  }
}

void RtpDepacketizer::add_aggregate(std::string_view units, std::uint32_t timestamp) {
  constexpr std::size_t kLengthBytes = 2;
  while (units.size() > kLengthBytes) {
    const std::string_view sized = units.substr(kLengthBytes, read_big_endian(units.substr(0, kLengthBytes)));
    units.remove_prefix(kLengthBytes + sized.size());
    const std::string_view unit = without_start_code(sized);
    if (unit.size() >= header_bytes())
      begin_unit(unit.substr(0, header_bytes()), unit.substr(header_bytes()), timestamp);
  }
}

void RtpDepacketizer::add_fragment(std::string_view payload, std::uint32_t timestamp) {
  constexpr int kStart = 0x80;
  constexpr int kEnd = 0x40;
  if (payload.size() <= header_bytes()) return;
  const char flags = payload[header_bytes()];
  const std::string_view body = payload.substr(header_bytes() + 1);
  if ((flags & kStart) != 0) {
    std::string header(payload.substr(0, header_bytes()));
    header[0] = static_cast<char>(codec_ == VideoCodec::h265 ? (header[0] & 0x81) | (flags & 0x3F) << 1
                                                             : (header[0] & 0xE0) | (flags & 0x1F));
    begin_unit(header, body, timestamp);
    is_in_fragment_ = true;
  } else if (is_in_fragment_) {
    frame_.bytes.append(body);
  }
  if ((flags & kEnd) != 0) is_in_fragment_ = false;
}

void RtpDepacketizer::begin_unit(std::string_view header, std::string_view body, std::uint32_t timestamp) {
  const int type = nal_type_of(header[0], codec_);
  const bool is_a_slice = is_slice(type, codec_);
  // In both codecs, the first bit says so.
  const bool is_first_slice = is_a_slice && !body.empty() && (body[0] & 0x80) != 0;
  const bool is_later_slice = is_a_slice && !is_first_slice;
  is_in_fragment_ = false;

  const bool goes_on_past_marker = is_later_slice && (has_slice_ ? is_marked_ && timestamp == frame_.timestamp
                                                                 : timestamp == last_timestamp_);
  if (goes_on_past_marker) markers_ = Markers::end_slices;
  const bool has_new_time = timestamp != frame_.timestamp;
  const bool begins_picture = is_first_slice || always_begins_picture(type, codec_) ||
                              (is_later_slice && has_new_time) ||
                              (may_begin_picture(type, codec_) && (is_marked_ || has_new_time));
  if (has_slice_ && begins_picture) {
    if (is_marked_ && markers_ == Markers::untested) markers_ = Markers::end_frames;
    finish_frame();
  }
  if (is_a_slice && !has_slice_) {
    has_slice_ = true;
    frame_.timestamp = timestamp;
    frame_.is_damaged = is_later_slice;
  }
  is_marked_ = false;
  frame_.bytes.append(kStartCode).append(header).append(body);
}

void RtpDepacketizer::finish_frame() {
  RtpFrame frame = std::exchange(frame_, {});
  frame_.bytes.reserve(frame.bytes.size());
  frame.follows_loss &= !frame.is_damaged;
  last_timestamp_ = frame.timestamp;
  has_slice_ = is_marked_ = false;
  listener_(std::move(frame));
}

}  // namespace camlane::media
