#include "media/files/packet_inspector.hpp"

#include "media/bitstream/vp9_frames.hpp"

namespace camlane::media {
namespace {

// H.265's types of slice.
constexpr int kFirstRadl = 6;
constexpr int kFirstRasl = 8;
constexpr int kLastRasl = 9;
constexpr int kFirstBla = 16;
constexpr int kCra = 21;

/// MPEG-1 and MPEG-2 say so in the header of each group.
bool has_closed_group_header(std::string_view bytes) {
  constexpr std::string_view kGroupStart = {"\0\0\1\xB8", 4};
  constexpr std::size_t kFlagsByte = 7;
  const std::string_view head = bytes.substr(0, 512);
  const std::size_t at = head.find(kGroupStart);
  return at != std::string_view::npos && at + kFlagsByte < head.size() && (head[at + kFlagsByte] & 0x40) != 0;
}

}  // namespace

PacketInspector::PacketInspector(const CodedFormat& format)
    : context_(make_codec_context(*format.parameters, nullptr)),
      parser_(av_parser_init(format.parameters->codec_id)),
      reorders_(format.parameters->video_delay > 0),
      shows_half_drawn_(format.shows_half_drawn) {
  if (parser_) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
}

void PacketInspector::parse(const AVPacket& packet) {
  std::uint8_t* frame = nullptr;
  int size = 0;
  // It returns only how much it has read, which is all.
  if (parser_)
    av_parser_parse2(parser_.get(), context_.get(), &frame, &size, packet.data, packet.size, packet.pts,
                     packet.dts, packet.pos);
}

PacketInspector::Findings PacketInspector::inspect(const AVPacket& packet, const AccessUnit& unit,
                                                   Nanos time) {
  parse(packet);
  Findings found = {.is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0};
  if (parser_) {
    found.size = {parser_->width, parser_->height};
    found.picture_order = parser_->output_picture_number;
  }
  if (context_->codec_id == AV_CODEC_ID_H264) {
    inspect_h264(unit, found);
  } else if (context_->codec_id == AV_CODEC_ID_HEVC) {
    inspect_h265(unit, found);
  } else {
    inspect_other(packet, found);
  }
  if (found.info.access != RandomAccess::none) {
    found.is_key = true;
    ++key_frames_;
  }
  if (context_->codec_id != AV_CODEC_ID_HEVC) find_leaders(time, found);
  // An edit list hides it.
  if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0) found.info.shows = Shows::hidden_frame;
  return found;
}

void PacketInspector::inspect_h264(const AccessUnit& unit, Findings& found) {
  const int structure = parser_ ? parser_->picture_structure : AV_PICTURE_STRUCTURE_FRAME;
  const bool is_field =
      structure == AV_PICTURE_STRUCTURE_TOP_FIELD || structure == AV_PICTURE_STRUCTURE_BOTTOM_FIELD;
  const bool is_second_field = is_field && lone_field_ && lone_field_ != structure;
  lone_field_ = is_field && !is_second_field ? std::optional(structure) : std::nullopt;
  const std::optional<RecoveryPoint> recovery = find_recovery_point(unit);
  const bool is_intra = picture_type() == AV_PICTURE_TYPE_I;
  if (unit.slice_type == kH264Idr) {
    found.info.access = RandomAccess::closed;
    refreshing_frames_ = 0;
  } else if (is_second_field) {
    found.info.shows = Shows::nothing;
    found.is_key = false;
  } else if (recovery && recovery->frames > 0 && !is_intra) {
    // The most that the standard allows.
    constexpr std::uint32_t kLongestRefresh = 65535;
    found.is_key = true;
    found.info.refresh_frames = static_cast<int>(std::min(recovery->frames, kLongestRefresh));
    if (key_frames_ == 0 && !shows_half_drawn_) refreshing_frames_ = recovery->frames;
    ++key_frames_;
  } else if (is_intra && (recovery || found.is_key)) {
    const bool is_exact = recovery && recovery->frames == 0 && recovery->is_exact;
    found.info.access = is_exact ? RandomAccess::open : RandomAccess::rough;
  }
  if (refreshing_frames_ > 0) {
    --refreshing_frames_;
    found.info.shows = Shows::nothing;
  }
}

void PacketInspector::inspect_h265(const AccessUnit& unit, Findings& found) {
  const int type = unit.slice_type;
  if (type >= kFirstBla && type <= kCra) {
    found.info.access = type == kCra ? RandomAccess::open : RandomAccess::closed;
    lacks_earlier_group_ = type != kCra || key_frames_ == 0;
  } else if (type >= kFirstRadl && type <= kLastRasl) {
    found.info.may_lead = true;
    found.info.needs_earlier_group = type >= kFirstRasl;
    if (found.info.needs_earlier_group && lacks_earlier_group_) found.info.shows = Shows::hidden_frame;
  }
}

void PacketInspector::inspect_other(const AVPacket& packet, Findings& found) const {
  const AVCodecID id = context_->codec_id;
  const AVCodecDescriptor* codec = avcodec_descriptor_get(id);
  if (codec != nullptr && (codec->props & AV_CODEC_PROP_INTRA_ONLY) != 0 && id != AV_CODEC_ID_FFV1) {
    found.info.access = RandomAccess::closed;
    return;
  }
  // VP8 sends a picture that is only referred to in a packet of its own.
  constexpr int kVp8ShowFrame = 0x10;
  if (id == AV_CODEC_ID_VP8 && (packet.data[0] & kVp8ShowFrame) == 0) found.info.shows = Shows::nothing;
  // VP9 may do so too.
  if (id == AV_CODEC_ID_VP9 && what_vp9_shows(bytes_of(packet)) == Vp9Shows::nothing)
    found.info.shows = Shows::nothing;
  // A packed B-frame takes the place of a stub, which Xvid marks as a key frame if it was packed with one.
  if (id == AV_CODEC_ID_MPEG4 && picture_type() == AV_PICTURE_TYPE_B) found.is_key = false;
  if (!found.is_key) return;
  if (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9 || id == AV_CODEC_ID_AV1) {
    // A container without a list of key frames calls them all so.
    if (!parser_ || parser_->key_frame != 0) found.info.access = RandomAccess::closed;
    return;
  }
  const bool is_mpeg2 = id == AV_CODEC_ID_MPEG1VIDEO || id == AV_CODEC_ID_MPEG2VIDEO;
  // Its headers may have been sent only once, so it is a place to cut only by its first.
  const bool is_first_and_closed = is_mpeg2 && key_frames_ == 0 && has_closed_group_header(bytes_of(packet));
  found.info.access = is_first_and_closed ? RandomAccess::closed : RandomAccess::rough;
}

void PacketInspector::find_leaders(Nanos time, Findings& found) {
  if (found.info.access != RandomAccess::none) {
    open_key_time_ = found.info.access == RandomAccess::closed ? std::nullopt : std::optional(time);
    lacks_earlier_group_ = key_frames_ == 1;
    return;
  }
  if (!open_key_time_) return;
  const bool is_earlier = time < *open_key_time_;
  const bool is_b_frame = picture_type() == AV_PICTURE_TYPE_B;
  found.info.may_lead = is_earlier || is_b_frame || found.info.shows == Shows::nothing;
  if (!found.info.may_lead) open_key_time_.reset();
  if (!lacks_earlier_group_ || !(is_earlier || (is_b_frame && reorders_))) return;
  // FFmpeg shows none of H.264's. For the others it decodes them itself, and so can decide.
  found.info.shows = context_->codec_id == AV_CODEC_ID_H264 ? Shows::hidden_frame : Shows::nothing;
}

}  // namespace camlane::media
