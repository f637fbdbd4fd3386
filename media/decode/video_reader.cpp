#include "media/decode/video_reader.hpp"

#include "media/decode/decoding.hpp"

namespace camlane::media {

VideoReader::VideoReader(std::string camera, DecodeRequest request, SilenceTimeouts silence)
    : camera_(std::move(camera)), request_(std::move(request)), silence_(silence) {
  open();
}

VideoReader::~VideoReader() = default;

StreamInfo VideoReader::stream_info() const { return decoding_->stream_info(); }

void VideoReader::open() {
  decoding_.reset();
  decoding_ = std::make_unique<Decoding>(request_);
  decoding_->pipe().set_stop_timeout(request_.stop_timeout);
  read_ = 0;
}

bool VideoReader::fall_back(const std::string& reason) {
  const StreamInfo known = stream_info();
  if (!known.is_hardware) return false;
  if (request_.decoder == Preference::hardware)
    throw StreamError({fmt::format("decoder: hardware is set, but {} cannot decode this stream: {}",
                                   known.decoder, reason)});
  log::warn("camera \"{}\": {} cannot decode this stream ({}); falling back to software", camera_,
            known.decoder, reason);
  request_.avoid.insert(known.decoder);
  if (request_.live) given_ = 0;
  open();
  return true;
}

const Decoded* VideoReader::peek(const Flag& stop) {
  waiting_since_ = now();
  while (!peeked_ && !stop.raised()) {
    if (std::optional<Decoded> frame = decoding_->next(50 * kMillisecond)) {
      if (read_ == 0 && !stream_info().hardware_refusal.empty() &&
          request_.avoid
              .insert(stream_info().hardware_refusal.substr(0, stream_info().hardware_refusal.find(' ')))
              .second) {
        log::warn("camera \"{}\": {}; falling back to software", camera_, stream_info().hardware_refusal);
      }
      if (read_++ >= given_) peeked_ = std::move(frame);
      waiting_since_ = now();
    } else if (!decoding_->is_over()) {
      // No decoder holds this many groups of pictures back.
      constexpr int kMostKeyFrames = 3;
      const bool swallows = request_.live && read_ == 0 && now() - waiting_since_ > 6 * kSecond &&
                            stream_info().key_frames_fed > kMostKeyFrames;
      if (swallows && fall_back("it gives no frame")) waiting_since_ = now();
      explain_a_long_wait();
      check_silence();
    } else if (const std::optional<PipeError> error = decoding_->pipe().error()) {
      const bool decoders_fault = error->element == stream_info().decoder ||
                                  error->detail.find("not-negotiated") != std::string::npos ||
                                  (read_ == 0 && !request_.live && error->domain != GST_RESOURCE_ERROR);
      if (!decoders_fault || !fall_back(error->detail.empty() ? error->message : error->detail))
        throw StreamError(*error);
    } else if (read_ > 0 || request_.live || request_.start > 0 || !fall_back("it gave no frame")) {
      break;
    }
  }
  return peeked_ ? &*peeked_ : nullptr;
}

void VideoReader::explain_a_long_wait() {
  if (explained_wait_ || now() - waiting_since_ < kSecond || !stream_info().awaits_key_frame) return;
  explained_wait_ = true;
  log::info("camera \"{}\" sends video; waiting for its next key frame", camera_);
}

void VideoReader::check_silence() const {
  const Nanos moment = now();
  if (read_ > 0) {
    if (silence_.later > 0 && moment - waiting_since_ > silence_.later)
      throw StreamError({fmt::format("no frames for {:g} s", to_seconds(silence_.later))}, true);
    return;
  }
  if (silence_.at_start == 0) return;
  const StreamInfo known = stream_info();
  // Once there is video, a decoder may take seconds to load, and a camera as long to send a key frame.
  const Nanos limit =
      known.has_video ? std::max(silence_.at_start, (request_.live ? 4 : 60) * kSecond) : silence_.at_start;
  if (moment - std::max(known.last_data, waiting_since_) > limit)
    throw StreamError({fmt::format("no answer in {:g} s", to_seconds(limit))}, true);
  if (request_.live && moment - waiting_since_ > limit + 20 * kSecond)
    throw StreamError({"it sends data, but no frame that can be decoded"}, true);
}

std::optional<Decoded> VideoReader::next(const Flag& stop) {
  if (peek(stop) != nullptr) ++given_;
  return std::exchange(peeked_, {});
}

void VideoReader::rewind() {
  given_ = 0;
  read_ = 0;
  peeked_.reset();
  if (decoding_->is_over() && decoding_->rewind()) return;
  request_.start = 0;
  open();
}

Nanos VideoReader::duration() {
  gint64 length = 0;
  return gst_element_query_duration(decoding_->pipe().get(), GST_FORMAT_TIME, &length) == TRUE
             ? std::max<Nanos>(length, 0)
             : 0;
}

}  // namespace camlane::media
