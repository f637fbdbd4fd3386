#pragma once

#include "media/cameras/gst_capture.hpp"

namespace camlane::media {

/// Takes what a network camera sends through GStreamer's demuxers and depayloaders. One thread uses it.
class GstUnpacker {
 public:
  /// With caps it takes RTP packets, and without them the bytes of any container.
  GstUnpacker(std::shared_ptr<CameraStream> stream, GstCaps* caps);

  void add(std::string_view bytes, std::optional<Nanos> time = {});
  /// Waits a moment for the last frames.
  void finish();

 private:
  Owned<GstElement> source_;
  GstCapture capture_;
};

}  // namespace camlane::media
