#pragma once

#include "stages/gst/element_choice.hpp"
#include "stages/gst/feeder.hpp"

namespace camlane::stages {

/// A compressed frame. Its time counts from wherever its maker's does.
struct Packet {
  Owned<GstBuffer> data;
  Owned<GstCaps> caps;
  Nanos time = 0;

  [[nodiscard]] bool is_key() const {
    return GST_BUFFER_FLAG_IS_SET(data.get(), GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
  }
};

/// Which encoder to use, before the picture's size is known.
struct EncoderChoice {
  std::string codec;
  std::string element;
  bool may_use_software = true;
  int gpu = 0;

  [[nodiscard]] PixelFormat pixel() const {
    return element == "x265enc" ? PixelFormat::i420 : PixelFormat::nv12;
  }
};

/// `preference` is auto, hardware or software. A hardware encoder has to encode a trial frame.
EncoderChoice choose_encoder(const std::string& codec, const std::string& preference, int gpu);

/// Why the chain cannot encode a frame of this format; empty if it can.
std::string try_encoder(const Chain& chain, const FrameFormat& format);

/// Turns NV12 or I420 frames of one size into packets.
class Encoder {
 public:
  /// A bitrate of 0 follows size and rate. `on_packet` runs on a streaming thread, and may throw.
  Encoder(const EncoderChoice& choice, const FrameFormat& format, double fps, int bitrate_kbps, bool live,
          std::function<void(Packet)> on_packet);

  void push(const ImageView& picture, Nanos time, bool as_key_frame, const Patience& patience);
  void finish(const Patience& patience) { feeder_->finish(patience); }

 private:
  std::unique_ptr<Feeder> feeder_;
  Nanos period_;
  std::optional<Nanos> last_time_;
};

}  // namespace camlane::stages
