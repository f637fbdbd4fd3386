#include "media/cameras/camera_packets.hpp"

#include "media/files/track_format.hpp"
#include "media/gst/library.hpp"
#include "media/gst/stream_tags.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::media {
namespace {

/// After this long with no key frame, weaker signs of a place to start are taken.
constexpr Nanos kLongestUsualGroup = 12 * kSecond;

AvOwned<AVPacket> av_packet_of(std::string_view bytes, bool is_key) {
  AvOwned<AVPacket> packet = with_bytes(*av_own(av_packet_alloc()), bytes);
  if (is_key) packet->flags |= AV_PKT_FLAG_KEY;
  return packet;
}

}  // namespace

void CameraPackets::suggest_sets(VideoCodec codec, std::string_view sets) {
  sets_.emplace(codec).suggest(read_access_unit(sets, codec));
}

std::optional<Packet> CameraPackets::make(const CodedFrame& frame) {
  if (frame.caps != given_caps_.get()) {
    given_caps_.reset(gst_caps_ref(frame.caps));
    stated_ = coded_format_of(frame.caps);
    has_new_sequence_ = true;
    is_byte_stream_ = has_nal_units(stated_.codec) &&
                      gst_structure_has_field(gst_caps_get_structure(frame.caps, 0), "codec_data") == FALSE;
  }
  if (frames_++ == 0) first_arrival_ = frame.arrived;
  marks_no_key_frame_ |= !has_started() && frame.arrived - first_arrival_ > kLongestUsualGroup;
  std::optional<Packet> packet = is_byte_stream_ ? make_from_nal_units(frame) : make_from_other(frame);
  if (!packet) return {};
  packet->info.index = count_++;
  packet->info.format = format_;
  if (frame.is_hidden) packet->info.shows = Shows::hidden_frame;
  return packet;
}

std::optional<Packet> CameraPackets::make_from_other(const CodedFrame& frame) {
  Packet packet = Packet::of(frame.data, frame.caps, frame.time.value_or(0));
  const bool is_jpeg = stated_.codec == VideoCodec::jpeg;
  // Not every depayloader of the rarer codecs marks key frames.
  const bool is_unmarked = marks_no_key_frame_ && stated_.codec == VideoCodec::other;
  if (!has_started() && !packet.is_key() && !is_unmarked) return {};
  stated_.orientation = frame.orientation;
  if (!format_ || stated_ != *format_) format_ = std::make_shared<const CodedFormat>(stated_);
  if (packet.is_key()) packet.info.access = is_jpeg ? RandomAccess::closed : RandomAccess::rough;
  is_reordered_ = stated_.codec == VideoCodec::other;
  // It may wait in the backlog, and a USB camera has only a few buffers.
  return packet.copy();
}

std::optional<Packet> CameraPackets::make_from_nal_units(const CodedFrame& frame) {
  const MappedBytes bytes(frame.data);
  const AccessUnit unit = read_access_unit(bytes.view(), stated_.codec);
  if (!sets_) sets_.emplace(stated_.codec);
  has_new_sequence_ |= sets_->note(unit);
  if (unit.slices.empty() || (frame.is_damaged && !has_started())) return {};
  const bool brings_sets = std::any_of(unit.prefix.begin(), unit.prefix.end(), [&](const NalUnit& nal) {
    return is_sequence_set(nal.type, stated_.codec);
  });

  // Any frame may be the first, so until one is, each meets a fresh inspector with all the sets.
  if (!has_started()) start_inspector();
  const std::optional<std::string> first = has_started() ? std::nullopt : sets_->complete(unit);
  // An I-frame that is no IDR may only be a change of scene, after which frames refer to earlier ones.
  const bool may_be_key = brings_sets || marks_no_key_frame_;
  AvOwned<AVPacket> packet = av_packet_of(first ? *first : bytes.view(), may_be_key);
  const Nanos time = frame.time.value_or(0);
  PacketInspector::Findings found = inspector_->inspect(*packet, unit, time);
  const bool is_key = found.info.is_entry();
  if (!is_key) found.info.refresh_frames = find_unmarked_refresh(brings_sets);
  // With no size, the parser has not found the sets that the frame needs.
  if (!has_started() && (!found.info.is_entry() || found.size.width <= 0)) return {};

  if (found.info.is_entry()) describe_sequence(found.size, frame);
  note_picture_order(found);
  if (const std::optional<std::string> whole = is_key && has_started() ? sets_->complete(unit) : std::nullopt)
    packet = with_bytes(*packet, *whole);
  packet->flags = is_key ? AV_PKT_FLAG_KEY : 0;
  Packet made = Packet::of(std::move(packet), is_key, caps_.get(), time);
  made.info = found.info;
  return made;
}

void CameraPackets::start_inspector() {
  AvOwned<AVCodecParameters> parameters = av_own(avcodec_parameters_alloc());
  parameters->codec_type = AVMEDIA_TYPE_VIDEO;
  parameters->codec_id = stated_.codec == VideoCodec::h265 ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264;
  parameters_ = std::move(parameters);
  inspector_.emplace(
      CodedFormat{.codec = stated_.codec, .shows_half_drawn = true, .parameters = parameters_});
}

int CameraPackets::find_unmarked_refresh(bool brings_sets) {
  constexpr std::int64_t kShortestRefresh = 5;
  constexpr std::int64_t kLongestRefresh = 10'000;
  if (refresh_frames_ > 0) return refresh_frames_;
  if (!brings_sets) return 0;
  // x265, for one, marks a refresh only by sending the sets again. Two rounds leave room for doubt.
  const std::int64_t round = frames_ - std::exchange(last_frame_with_sets_, frames_).value_or(frames_);
  const bool is_refresh = marks_no_key_frame_ && round >= kShortestRefresh && round <= kLongestRefresh;
  return is_refresh ? static_cast<int>(2 * round) : 0;
}

void CameraPackets::note_picture_order(const PacketInspector::Findings& found) {
  is_reordered_ = found.info.access == RandomAccess::none && found.picture_order < highest_order_;
  if (!is_reordered_) highest_order_ = found.picture_order;
}

void CameraPackets::describe_sequence(Size size, const CodedFrame& frame) {
  const bool is_same =
      format_ && (size.width <= 0 || size == format_->size) && frame.orientation == format_->orientation;
  if (!std::exchange(has_new_sequence_, false) && is_same) return;
  const std::vector<SequenceHeader> headers = read_sequence_headers(sets_->all(), stated_.codec);
  const SequenceHeader header = headers.empty() ? SequenceHeader() : headers.front();
  CodedFormat format = stated_;
  format.size = size.width > 0 ? size : format_->size;
  format.color = header.color.over(stated_.color);
  if (format.pixel_shape == Size{1, 1}) format.pixel_shape = header.pixel_shape;
  format.orientation = frame.orientation;
  // They are hidden after the decoder, in the same way for every decoder.
  format.shows_half_drawn = true;
  format.parameters = parameters_;
  const double fps = stated_fps_in(frame.caps).value_or(header.fps);
  caps_ = caps_of_track(format, fps <= kHighestStatedFps ? fps : 0);
  format_ = std::make_shared<const CodedFormat>(std::move(format));
}

}  // namespace camlane::media
