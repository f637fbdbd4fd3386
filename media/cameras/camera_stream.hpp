#pragma once

#include "media/cameras/stream_request.hpp"
#include "media/decode/decoded.hpp"
#include "media/gst/pipe.hpp"

namespace camlane::media {

/// One attempt at a camera: a GStreamer pipeline from its source to packets or raw frames, and the decoder
/// after it.
class CameraStream {
 public:
  explicit CameraStream(const StreamRequest& request);
  ~CameraStream();
  CameraStream(const CameraStream&) = delete;
  CameraStream& operator=(const CameraStream&) = delete;

  std::optional<Decoded> next(Nanos timeout);
  /// The stream has ended or failed, and every frame has been taken.
  [[nodiscard]] bool is_over() const;
  Pipe& pipe() { return pipe_; }

  [[nodiscard]] StreamInfo stream_info() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Pipe pipe_;
};

}  // namespace camlane::media
