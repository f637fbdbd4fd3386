#include "media/files/packet_maker.hpp"

#include "media/files/track_format.hpp"
#include "media/gst/library.hpp"
#include "media/gst/stream_tags.hpp"

namespace camlane::media {
namespace {

std::string_view extradata_of(const AVCodecParameters& parameters) {
  return {reinterpret_cast<const char*>(parameters.extradata),
          static_cast<std::size_t>(parameters.extradata_size)};
}

/// An MP4 that was joined from parts brings each part's header with its first packet. Takes it off the
/// packet.
AvOwned<AVCodecParameters> take_new_header(AVPacket& packet, const AVCodecParameters& first) {
  for (const AVPacketSideData& side : std::span(packet.side_data, packet.side_data_elems)) {
    if (side.type != AV_PKT_DATA_NEW_EXTRADATA || side.size == 0) continue;
    AvOwned<AVCodecParameters> parameters = copy_of(first);
    av_freep(&parameters->extradata);
    parameters->extradata = static_cast<std::uint8_t*>(av_mallocz(side.size + AV_INPUT_BUFFER_PADDING_SIZE));
    if (parameters->extradata == nullptr) fail("out of memory in FFmpeg");
    parameters->extradata_size = static_cast<int>(side.size);
    std::copy_n(side.data, side.size, parameters->extradata);
    av_packet_free_side_data(&packet);
    return parameters;
  }
  return nullptr;
}

}  // namespace

PacketMaker::PacketMaker(const Demuxer& demuxer)
    : demuxer_(demuxer), stated_(format_of_track(demuxer.track())), sets_(stated_.codec), timeline_(false) {
  const AVCodecParameters& stored = *demuxer.track().codecpar;
  if (stored.codec_id == AV_CODEC_ID_MPEG4) unpacker_ = make_bitstream_filter("mpeg4_unpack_bframes", stored);
  stated_.parameters = read_header(stored);
  stated_.shows_half_drawn = demuxer.file().is_segment;
  // FFmpeg has mixed the first sequence's tags into the container's, and a later sequence may have others.
  if (has_nal_units(stated_.codec) && read_color_tags(sets_.all(), stated_.codec).full_range)
    stated_.color.full_range = false;
  restart();
}

void PacketMaker::restart() {
  sets_ = ParameterSets(stated_.codec);
  read_header(*demuxer_.track().codecpar);
  inspector_.emplace(stated_);
  timeline_ = Timeline(demuxer_.has_clock_jumps());
  has_had_key_frame_ = false;
  loose_units_.clear();
  set_format(stated_);
}

AvOwned<AVCodecParameters> PacketMaker::read_header(const AVCodecParameters& stored) {
  if (!has_nal_units(stated_.codec)) return copy_of(unpacker_ ? *unpacker_->par_out : stored);
  const bool is_h264 = stated_.codec == VideoCodec::h264;
  const std::string_view header = extradata_of(stored);
  const std::size_t length_size_at = is_h264 ? 4 : 21;
  const bool is_record = header.size() > length_size_at && !header.starts_with(kStartCode) &&
                         !header.starts_with(kStartCode.substr(1));
  length_size_ = is_record ? (header[length_size_at] & 3) + 1 : 0;
  // Only its header is taken from this filter: in packets, it puts the first sets over those that replace
  // them.
  AvOwned<AVCodecParameters> parameters = copy_of(
      is_record ? *make_bitstream_filter(is_h264 ? "h264_mp4toannexb" : "hevc_mp4toannexb", stored)->par_out
                : stored);
  has_new_sequence_ |= sets_.note(read_access_unit(extradata_of(*parameters), stated_.codec));
  return parameters;
}

AvOwned<AVPacket> PacketMaker::as_byte_stream(AvOwned<AVPacket> packet) {
  if (const AvOwned<AVCodecParameters> changed = take_new_header(*packet, *stated_.parameters))
    read_header(*changed);
  if (length_size_ == 0) return packet;
  // Some recorders store a byte stream, whatever their header says.
  if (length_size_ == 4 && bytes_of(*packet).starts_with(kStartCode) && !to_byte_stream(bytes_of(*packet), 4))
    return packet;
  const std::optional<std::string> stream = to_byte_stream(bytes_of(*packet), length_size_);
  // A sample of zeros is a hole in the file.
  has_met_damage_ |= !stream || (stream->empty() && packet->size > 2 * length_size_);
  return stream && !stream->empty() ? with_bytes(*packet, *stream) : nullptr;
}

/// DivX and Xvid store a B-frame in the packet before its own.
AvOwned<AVPacket> PacketMaker::unpack_b_frames(AvOwned<AVPacket> packet) {
  check_av(av_bsf_send_packet(unpacker_.get(), packet.get()), "unpack a frame");
  check_av(av_bsf_receive_packet(unpacker_.get(), packet.get()), "unpack a frame");
  return packet;
}

Nanos PacketMaker::time_of(const AVPacket& packet) {
  const AVRational unit = demuxer_.track().time_base;
  const Nanos period = from_seconds(1 / demuxer_.info().fps);
  if (demuxer_.info().is_bare) return timeline_.place({}, {}, period, false);
  const auto known = [&](std::int64_t ticks) {
    return ticks != AV_NOPTS_VALUE ? std::optional(to_nanos(ticks, unit)) : std::nullopt;
  };
  const Nanos duration =
      packet.duration > 0 ? std::min(to_nanos(packet.duration, unit), 3600 * kSecond) : period;
  return timeline_.place(known(packet.pts), known(packet.dts), duration,
                         (packet.flags & AV_PKT_FLAG_KEY) != 0 && (packet.flags & AV_PKT_FLAG_DISCARD) == 0);
}

void PacketMaker::set_format(const CodedFormat& format) {
  format_ = std::make_shared<const CodedFormat>(format);
  caps_ = caps_of_track(format, demuxer_.info().fps);
}

void PacketMaker::update_format(const PacketInspector::Findings& found) {
  CodedFormat format = *format_;
  if (std::exchange(has_new_sequence_, false))
    format.color = read_color_tags(sets_.all(), format.codec).over(stated_.color);
  if (found.size.width > 0 && found.size.height > 0) format.size = found.size;
  format.starts_in_refresh |= found.info.refresh_frames > 0 && !has_had_key_frame_;
  if (format != *format_) set_format(format);
}

std::optional<Packet> PacketMaker::make(AvOwned<AVPacket> demuxed) {
  const Nanos time = time_of(*demuxed);
  // Where frames are reordered, a key frame is shown later than it is decoded.
  // Program streams and AVI leave out the times of showing of other frames too.
  if (!has_had_key_frame_ && stated_.parameters->video_delay > 0)
    lacks_showing_times_ = demuxer_.info().is_bare || demuxed->pts == AV_NOPTS_VALUE ||
                           demuxed->pts == demuxed->dts || demuxer_.info().container == "avi" ||
                           (demuxer_.info().container == "mpeg" && has_nal_units(stated_.codec));
  if (demuxed->size == 0) return {};
  if (unpacker_) demuxed = unpack_b_frames(std::move(demuxed));
  if (has_nal_units(stated_.codec)) demuxed = as_byte_stream(std::move(demuxed));
  if (!demuxed) return {};
  if (!loose_units_.empty())
    demuxed = with_bytes(*demuxed, std::exchange(loose_units_, "").append(bytes_of(*demuxed)));
  const AccessUnit unit =
      has_nal_units(stated_.codec) ? read_access_unit(bytes_of(*demuxed), stated_.codec) : AccessUnit();
  if (has_nal_units(stated_.codec) && unit.slices.empty()) {
    // Decoders take a packet with no picture for damage, so its units go with the next.
    constexpr int kMostHeldBytes = 1'000'000;
    if (demuxed->size < kMostHeldBytes) loose_units_ = bytes_of(*demuxed);
    return {};
  }
  has_new_sequence_ |= sets_.note(unit);
  const PacketInspector::Findings found = inspector_->inspect(*demuxed, unit, time);
  if (found.is_key) {
    update_format(found);
    has_had_key_frame_ = true;
    if (const std::optional<std::string> whole = sets_.complete(unit)) demuxed = with_bytes(*demuxed, *whole);
  }
  // Hardware decoders would make smeared pictures of them.
  if (!has_had_key_frame_ && stated_.codec != VideoCodec::other) {
    ++packets_before_key_frame_;
    return {};
  }
  Packet packet = Packet::of(std::move(demuxed), found.is_key, caps_.get(), time);
  packet.info = found.info;
  packet.info.format = format_;
  return packet;
}

}  // namespace camlane::media
