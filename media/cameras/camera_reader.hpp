#pragma once

#include "media/cameras/stream_request.hpp"
#include "media/decode/decoded.hpp"
#include "media/stream_error.hpp"

namespace camlane::media {

class CameraStream;

/// How long a stream may give nothing; 0 is for ever.
struct SilenceTimeouts {
  /// Without any data, before the first frame.
  Nanos at_start = 0;
  /// Without a frame, after the first.
  Nanos later = 0;
};

/// Reads a GStreamer source's frames, and notices when it falls silent.
class CameraReader {
 public:
  CameraReader(const StreamRequest& request, SilenceTimeouts silence);
  ~CameraReader();

  /// The next frame without taking it. Null at the end, and once `stop` is raised. Throws a StreamError.
  const Decoded* peek(const Flag& stop);
  std::optional<Decoded> next(const Flag& stop);

  [[nodiscard]] StreamInfo stream_info() const;
  /// What lies between the source and this frame, for `doctor`.
  [[nodiscard]] std::string chain_to(const Decoded& frame) const;
  /// What the container states, or 0.
  Nanos duration();

 private:
  void explain_a_long_wait();
  void check_silence() const;

  std::string camera_;
  bool live_;
  SilenceTimeouts silence_;
  std::unique_ptr<CameraStream> stream_;
  std::optional<Decoded> peeked_;
  Nanos waiting_since_ = 0;
  bool explained_wait_ = false;
  bool has_had_frame_ = false;
};

}  // namespace camlane::media
