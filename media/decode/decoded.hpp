#pragma once

#include "media/packet.hpp"

namespace camlane::media {

/// Which decoder made a frame.
struct DecoderName {
  /// For reports, where each has the name of GStreamer's element for it.
  std::string name;
  /// For `doctor`.
  std::string chain;
  bool is_hardware = false;
};

/// A frame as it leaves a decoder or a raw camera. One with no pixels only tells of damage or a failure.
struct Decoded {
  Frame frame = {};
  PacketInfo packet = {};
  /// Null for a raw camera.
  std::shared_ptr<const DecoderName> decoder = {};
  /// In the stream's own time; for a live one, on the monotonic clock.
  Nanos time = 0;
  /// Its place in its file.
  std::int64_t number = 0;
  double fps = kDefaultFps;
  Nanos work = 0;
  Nanos arrived = 0;
  bool is_damaged = false;
  /// Why no decoder can go on with this file.
  std::string failure = {};

  [[nodiscard]] bool is_on_gpu() const { return frame.view.memory == Memory::device; }
  [[nodiscard]] std::string decoder_name() const { return decoder ? decoder->name : "none"; }
};

inline void require_usable_size(Size size) {
  if (std::max(size.width, size.height) > kernels::kMaxImageSide)
    fail("the picture is {}, and the limit is {} on a side", kernels::to_string(size),
         kernels::kMaxImageSide);
}

}  // namespace camlane::media
