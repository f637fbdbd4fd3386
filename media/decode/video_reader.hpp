#pragma once

#include "media/decode/decode_request.hpp"
#include "media/decode/decoded.hpp"
#include "media/gst/pipe_error.hpp"

namespace camlane::media {

class Decoding;

/// A stream has failed or gone silent.
class StreamError : public std::runtime_error {
 public:
  explicit StreamError(PipeError what, bool silent = false)
      : std::runtime_error(what.message), cause(std::move(what)), is_silence(silent) {}
  PipeError cause;
  bool is_silence;
};

/// How long a stream may give nothing; 0 is for ever.
struct SilenceTimeouts {
  /// Without any data, before the first frame.
  Nanos at_start = 0;
  /// Without a frame, after the first.
  Nanos later = 0;
};

/// Reads a stream's frames, and goes on in software where the hardware decoder gives up.
class VideoReader {
 public:
  VideoReader(std::string camera, DecodeRequest request, SilenceTimeouts silence);
  ~VideoReader();

  /// The next frame without taking it. Null at the end, and once `stop` is raised. Throws a StreamError.
  const Decoded* peek(const Flag& stop);
  std::optional<Decoded> next(const Flag& stop);
  /// From the first frame again.
  void rewind();

  [[nodiscard]] StreamInfo stream_info() const;
  [[nodiscard]] const DecodeRequest& request() const { return request_; }

  /// What the container states, or 0.
  Nanos duration();

 private:
  void open();
  bool fall_back(const std::string& reason);
  void explain_a_long_wait();
  void check_silence() const;

  std::string camera_;
  DecodeRequest request_;
  SilenceTimeouts silence_;
  std::unique_ptr<Decoding> decoding_;
  std::optional<Decoded> peeked_;
  Nanos waiting_since_ = 0;
  bool explained_wait_ = false;
  /// Frames from this attempt, and from all: after a fall-back a file's are not given twice.
  std::int64_t read_ = 0;
  std::int64_t given_ = 0;
};

}  // namespace camlane::media
