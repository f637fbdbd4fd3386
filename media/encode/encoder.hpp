#pragma once

#include <functional>

#include "media/gst/element_choice.hpp"
#include "media/packet.hpp"

namespace camlane::media {

class Feeder;

/// Turns NV12 or I420 frames of one size into packets, one for each, and throws if it loses any. One thread
/// uses it.
class Encoder {
 public:
  /// `on_packet` runs on a streaming thread, and may throw.
  Encoder(const Chain& chain, const FrameFormat& format, double fps, std::function<void(Packet)> on_packet);
  ~Encoder();

  void push(const ImageView& picture, Nanos time, bool as_key_frame, const StopDeadline& deadline);
  /// Drains the encoder.
  void finish(const StopDeadline& deadline);
  /// For after `finish`, and after the packets that did come are safe.
  void require_every_frame() const { require_packets_for(frames_); }

 private:
  void require_packets_for(std::int64_t frames) const;

  std::string element_;
  Nanos period_;
  std::int64_t frames_ = 0;
  std::shared_ptr<std::atomic<std::int64_t>> packets_ = std::make_shared<std::atomic<std::int64_t>>(0);
  std::optional<Nanos> last_time_;
  std::unique_ptr<Feeder> feeder_;
};

}  // namespace camlane::media
