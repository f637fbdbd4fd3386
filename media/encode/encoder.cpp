#include "media/encode/encoder.hpp"

#include "media/gst/feeder.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::media {
namespace {

Packet packet_in(GstSample* sample) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  const guint64 time =
      gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  return Packet::of(buffer, gst_sample_get_caps(sample), static_cast<Nanos>(time));
}

}  // namespace

Encoder::Encoder(const Chain& chain, const FrameFormat& format, double fps,
                 std::function<void(Packet)> on_packet)
    : element_(chain.element), period_(from_seconds(1 / fps)) {
  const auto on_sample = [element = element_, packets = packets_,
                          on_packet = std::move(on_packet)](Owned<GstSample> sample) {
    Packet packet = packet_in(sample.get());
    if (*packets == 0 && !packet.is_key()) fail("{} did not start with a key frame", element);
    ++*packets;
    on_packet(std::move(packet));
    return true;
  };
  // The converter passes frames through, unless software has had to stand in for hardware with another
  // format.
  feeder_ = std::make_unique<Feeder>(
      caps_of(format, fps).get(),
      chain_of(make_element("videoconvert"), parse_chain(chain.text), make_callback_sink(on_sample)));
}

Encoder::~Encoder() = default;

void Encoder::push(const ImageView& picture, Nanos time, bool as_key_frame, const StopDeadline& deadline) {
  // More than any encoder holds back. A live run must not learn of the loss only at its end.
  constexpr int kMostHeld = 300;
  require_packets_for(frames_ - kMostHeld);
  if (as_key_frame && last_time_) feeder_->request_key_frame();
  last_time_ = last_time_ ? std::max(time, *last_time_ + std::min(kMillisecond, period_ / 2)) : time;
  feeder_->push(picture, *last_time_, period_, deadline);
  ++frames_;
}

void Encoder::finish(const StopDeadline& deadline) { feeder_->finish(deadline); }

void Encoder::require_packets_for(std::int64_t frames) const {
  const std::int64_t packets = *packets_;
  if (packets < frames) fail("{} was given {} frames, and encoded {}", element_, frames_, packets);
}

}  // namespace camlane::media
