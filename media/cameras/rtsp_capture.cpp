#include "media/cameras/gst_unpacker.hpp"
#include "media/cameras/network_capture.hpp"
#include "media/network/rtp_depacketizer.hpp"
#include "media/network/rtp_sequencer.hpp"
#include "media/network/rtsp_client.hpp"

namespace camlane::media {
namespace {

/// Takes one track's RTP packets to a stream's frames.
class RtpReceiver {
 public:
  RtpReceiver(const SdpTrack& track, std::optional<Nanos> latency,
              const std::shared_ptr<CameraStream>& stream)
      : stream_(*stream),
        payload_type_(track.payload_type),
        time_(track.clock_rate),
        sequencer_(latency, std::bind_front(&RtpReceiver::on_packet, this)) {
    if (!has_nal_units(track.codec)) {
      unpacker_.emplace(stream, track.caps.get());
      return;
    }
    caps_.reset(gst_caps_new_empty_simple(("video/x-" + name_of(track.codec)).c_str()));
    depacketizer_.emplace(track.codec, std::bind_front(&RtpReceiver::on_frame, this));
    stream_.suggest_sets(track.codec, track.parameter_sets);
  }

  void add(std::string_view bytes) {
    const std::optional<RtpPacket> packet = parse_rtp(bytes);
    if (!packet) return;
    // Some cameras send another type than they describe, and some mix their own data in.
    has_seen_described_type_ |= packet->payload_type == payload_type_;

    if (is_foreign(*packet) && packet->ssrc != ssrc_) return;
    ssrc_ = packet->ssrc;
    stream_.note_data();
    sequencer_.add(*packet, now());
  }

  void advance() {
    sequencer_.advance(now());
    if (depacketizer_) depacketizer_->advance(now());
  }

 private:
  /// It still takes a sequence number, if it is from the same source.
  [[nodiscard]] bool is_foreign(const RtpPacket& packet) const {
    return has_seen_described_type_ && packet.payload_type != payload_type_;
  }

  void on_packet(const RtpPacket& packet, bool follows_loss) {
    follows_loss_ |= follows_loss;
    if (is_foreign(packet)) return;
    follows_loss = std::exchange(follows_loss_, false);
    if (depacketizer_) depacketizer_->add(packet, follows_loss, now());
    if (!unpacker_) return;
    // GStreamer's depayloaders drop a frame that lacks a packet.
    if (follows_loss && std::exchange(last_loss_, packet.timestamp) != packet.timestamp)
      stream_.note_lost_frame();
    unpacker_->add(packet.bytes, time_.of(packet.timestamp));
  }

  void on_frame(RtpFrame frame) {
    if (!std::exchange(has_video_, true)) stream_.note_video("");
    if (frame.follows_loss) stream_.note_lost_frame();
    // The packet that is made of it has a copy.
    const Owned<GstBuffer> data(gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, frame.bytes.data(),
                                                            frame.bytes.size(), 0, frame.bytes.size(),
                                                            nullptr, nullptr));
    stream_.add_coded({.data = data.get(),
                       .caps = caps_.get(),
                       .time = time_.of(frame.timestamp),
                       .has_camera_time = true,
                       .arrived = frame.arrived,
                       .is_damaged = frame.is_damaged});
  }

  CameraStream& stream_;
  int payload_type_;
  bool has_seen_described_type_ = false;
  std::uint32_t ssrc_ = 0;
  bool follows_loss_ = false;
  std::optional<std::uint32_t> last_loss_;
  bool has_video_ = false;
  RtpTime time_;
  RtpSequencer sequencer_;
  Owned<GstCaps> caps_;
  /// One of the two.
  std::optional<RtpDepacketizer> depacketizer_;
  std::optional<GstUnpacker> unpacker_;
};

}  // namespace

void capture_rtsp(NetworkCamera& camera, const std::shared_ptr<CameraStream>& stream, const Flag& stop) {
  // Longer than the time between most cameras' frames, so that it seldom wakes for nothing.
  constexpr int kTickMs = 50;
  RtspClient client(camera, stop, [&] { stream->note_data(); });
  log::debug("camera \"{}\": RTP comes over {}", stream->request().decode.camera,
             client.uses_udp() ? "UDP" : "TCP");
  RtpReceiver receiver(client.track(),
                       client.uses_udp() ? std::optional(camera.settings.latency) : std::nullopt, stream);
  client.play(std::bind_front(&RtpReceiver::add, &receiver));
  while (true) {
    client.receive(kTickMs);
    receiver.advance();
  }
}

}  // namespace camlane::media
