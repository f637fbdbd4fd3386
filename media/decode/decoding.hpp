#pragma once

#include <set>

#include "media/decode/decode_request.hpp"
#include "media/decode/decoded.hpp"
#include "media/gst/pipe.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::media {

/// One attempt at a stream: its own pipeline, from the source through the decoder that suits it.
class Decoding {
 public:
  explicit Decoding(const DecodeRequest& request);
  ~Decoding();
  Decoding(const Decoding&) = delete;
  Decoding& operator=(const Decoding&) = delete;

  std::optional<Decoded> next(Nanos timeout);
  /// The stream has ended or failed, and every frame has been taken.
  [[nodiscard]] bool is_over() const;
  Pipe& pipe() { return pipe_; }
  /// Plays a file that has ended again, with the same decoder. False if it cannot seek.
  bool rewind();

  [[nodiscard]] StreamInfo stream_info() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Pipe pipe_;
};

}  // namespace camlane::media
