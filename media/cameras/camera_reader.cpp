#include "media/cameras/camera_reader.hpp"

#include "media/cameras/camera_stream.hpp"

namespace camlane::media {

CameraReader::CameraReader(const StreamRequest& request, SilenceTimeouts silence)
    : camera_(request.decode.camera),
      live_(request.decode.live),
      silence_(silence),
      stream_(std::make_unique<CameraStream>(request)) {}

CameraReader::~CameraReader() = default;

StreamInfo CameraReader::stream_info() const { return stream_->stream_info(); }

std::string CameraReader::chain_to(const Decoded& frame) const {
  std::vector<std::string> parts = {stream_info().chain, frame.decoder ? frame.decoder->chain : ""};
  std::erase(parts, "");
  return join(parts, " ! ");
}

const Decoded* CameraReader::peek(const Flag& stop) {
  waiting_since_ = now();
  while (!peeked_ && !stop.raised()) {
    peeked_ = stream_->next(50 * kMillisecond);
    if (peeked_) break;
    if (stream_->is_over()) {
      std::optional<PipeError> error = stream_->pipe().error();
      if (!error) break;
      if (error->is(GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
        error->message += "; install gstreamer1.0-libav and gstreamer1.0-plugins-bad";
      throw StreamError(*error);
    }
    explain_a_long_wait();
    check_silence();
  }
  has_had_frame_ |= peeked_.has_value();
  return peeked_ ? &*peeked_ : nullptr;
}

void CameraReader::explain_a_long_wait() {
  if (explained_wait_ || now() - waiting_since_ < kSecond || !stream_info().awaits_key_frame) return;
  explained_wait_ = true;
  log::info("camera \"{}\" sends video; waiting for its next key frame", camera_);
}

void CameraReader::check_silence() const {
  const Nanos moment = now();
  if (has_had_frame_) {
    if (silence_.later > 0 && moment - waiting_since_ > silence_.later)
      throw StreamError({fmt::format("no frames for {:g} s", to_seconds(silence_.later))});
    return;
  }
  if (silence_.at_start == 0) return;
  const StreamInfo known = stream_info();
  // Once there is video, a decoder may take seconds to load, and a camera as long to send a key frame.
  const Nanos limit =
      known.has_video ? std::max(silence_.at_start, (live_ ? 4 : 60) * kSecond) : silence_.at_start;
  if (moment - std::max(known.last_data, waiting_since_) > limit)
    throw StreamError({fmt::format("no answer in {:g} s", to_seconds(limit))});
  if (live_ && moment - waiting_since_ > limit + 20 * kSecond)
    throw StreamError({"it sends data, but no frame that can be decoded"});
}

std::optional<Decoded> CameraReader::next(const Flag& stop) {
  peek(stop);
  return std::exchange(peeked_, std::nullopt);
}

Nanos CameraReader::duration() {
  gint64 length = 0;
  return gst_element_query_duration(stream_->pipe().get(), GST_FORMAT_TIME, &length) == TRUE
             ? std::max<Nanos>(length, 0)
             : 0;
}

}  // namespace camlane::media
