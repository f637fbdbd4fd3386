#pragma once

#include "media/bitstream/parameter_sets.hpp"
#include "media/files/demuxer.hpp"
#include "media/files/packet_inspector.hpp"
#include "media/files/timeline.hpp"

namespace camlane::media {

/// Turns a track's demuxed packets into ones that any decoder takes: timed, inspected, and for H.264 and
/// H.265 as a byte stream with the parameter sets at every key frame.
class PacketMaker {
 public:
  explicit PacketMaker(const Demuxer& demuxer);

  /// None for a packet that is of no use. It leaves the index and the file to the caller.
  std::optional<Packet> make(AvOwned<AVPacket> demuxed);
  /// The same track comes again from its start.
  void restart();

  [[nodiscard]] const CodedFormat& format() const { return *format_; }
  /// Whether its times are in the order of decoding. Known after the first packet.
  [[nodiscard]] bool lacks_showing_times() const { return lacks_showing_times_; }
  /// Whether a packet had to be left out because its own lengths were wrong.
  [[nodiscard]] bool has_met_damage() const { return has_met_damage_; }
  /// Those that no decoder could start from.
  [[nodiscard]] std::int64_t packets_before_key_frame() const { return packets_before_key_frame_; }

 private:
  /// Returns the parameters that a decoder needs for the packets that are made.
  AvOwned<AVCodecParameters> read_header(const AVCodecParameters& stored);
  /// Null if it is damaged.
  AvOwned<AVPacket> as_byte_stream(AvOwned<AVPacket> packet);
  AvOwned<AVPacket> unpack_b_frames(AvOwned<AVPacket> packet);
  Nanos time_of(const AVPacket& packet);
  void update_format(const PacketInspector::Findings& found);
  void set_format(const CodedFormat& format);

  const Demuxer& demuxer_;
  CodedFormat stated_;
  std::shared_ptr<const CodedFormat> format_;
  Owned<GstCaps> caps_;
  ParameterSets sets_;
  bool has_new_sequence_ = false;
  /// Of the length before each NAL unit. 0 in a byte stream.
  int length_size_ = 0;
  AvOwned<AVBSFContext> unpacker_;
  std::optional<PacketInspector> inspector_;
  Timeline timeline_;
  std::string loose_units_;
  bool has_had_key_frame_ = false;
  bool lacks_showing_times_ = false;
  bool has_met_damage_ = false;
  std::int64_t packets_before_key_frame_ = 0;
};

}  // namespace camlane::media
