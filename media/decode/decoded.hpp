#pragma once

#include "media/common.hpp"
#include "media/gst/handles.hpp"

namespace camlane::media {

/// A frame as it leaves GStreamer.
struct Decoded {
  Owned<GstSample> sample;
  Owned<GstVideoInfo> info;
  FrameFormat format;
  /// In the stream's own time; for a live one, on the monotonic clock.
  Nanos time = 0;
  double fps = kDefaultFps;
  Nanos work = 0;
  Nanos arrived = 0;
  bool has_decoder = false;
  /// Live frames since the last one that the decoder had no time for.
  std::int64_t undecoded = 0;

  [[nodiscard]] bool is_on_gpu() const;
  /// The pixels. The frame's lease keeps the decoder's buffer mapped, and out of its hands.
  [[nodiscard]] Frame map() const;
};

}  // namespace camlane::media
