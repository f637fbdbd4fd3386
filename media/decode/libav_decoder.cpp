#include "media/decode/libav_decoder.hpp"

#include "kernels/thread_pool.hpp"
#include "media/libav/frame_converter.hpp"
#include "media/libav/libav_log.hpp"

namespace camlane::media {
namespace {

class LibavDecoder final : public Decoder {
 public:
  LibavDecoder(std::shared_ptr<const AVCodecParameters> parameters, bool live, FrameListener listener)
      : parameters_(std::move(parameters)), listener_(std::move(listener)) {
    // More threads than this only add to its delay and its memory.
    constexpr int kMostThreads = 16;
    constexpr int kMostLiveThreads = 4;
    const AVCodec* codec = avcodec_find_decoder(parameters_->codec_id);
    context_ = make_codec_context(*parameters_, codec);
    context_->thread_count = std::min(kernels::usable_cores(), kMostThreads);
    // With threads for slices, the H.264 decoder does not mend damage.
    if (is_h264()) context_->thread_type = FF_THREAD_FRAME;
    if (live) {
      // Each thread for frames would hold one back.
      context_->thread_type = FF_THREAD_SLICE;
      context_->thread_count = std::min(context_->thread_count, kMostLiveThreads);
    }
    // Before FFmpeg 6.1, a drain ends at the first picture that it holds back as unrecovered. So it is told
    // to give those too.
    if (is_h264()) context_->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
    context_->opaque = &concealment_;
    // Else it leaves a crop's left edge where the memory is aligned.
    context_->flags |= AV_CODEC_FLAG_UNALIGNED;
    context_->max_pixels = std::int64_t{kernels::kMaxImageSide} * kernels::kMaxImageSide;
    check_av(avcodec_open2(context_.get(), codec, nullptr), "start the decoder");
  }

  [[nodiscard]] bool takes(const CodedFormat& format) const override {
    return format.parameters == parameters_;
  }

  void decode(const Packet& packet) override {
    // GStreamer's plugin takes the log when it is loaded, which may be at any time.
    capture_libav_log();
    const AvOwned<AVPacket> input = av_own(av_packet_clone(packet.demuxed.get()));
    // The decoder hands the stamp on to the frame. Which frames are hidden is decided after it.
    input->pts = packet.info.index;
    newest_ = packet.info.index;
    shows_half_drawn_ = packet.info.format->shows_half_drawn;
    input->dts = AV_NOPTS_VALUE;
    input->flags &= ~AV_PKT_FLAG_DISCARD;
    send(input.get());
  }

  void drain() override {
    send(nullptr);
    avcodec_flush_buffers(context_.get());
  }

 private:
  [[nodiscard]] bool is_h264() const { return parameters_->codec_id == AV_CODEC_ID_H264; }

  void send(const AVPacket* packet) {
    // As in FFmpeg's own program, since a decoder may go on failing at the end.
    constexpr int kMostErrors = 64;
    const int sent = avcodec_send_packet(context_.get(), packet);
    if (sent < 0) note_error(sent);
    for (int errors = 0; errors < kMostErrors;) {
      AvOwned<AVFrame> frame = av_own(av_frame_alloc());
      const int result = avcodec_receive_frame(context_.get(), frame.get());
      if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
      if (result < 0) {
        note_error(result);
        ++errors;
        continue;
      }
      const std::int64_t index = frame->pts;
      const bool is_corrupt = (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0;
      // H.264's are those before a recovery point.
      if (is_corrupt && is_h264() && !shows_half_drawn_) continue;
      const bool is_damaged =
          concealment_.take() || (is_corrupt && !is_h264()) || frame->decode_error_flags != 0;
      listener_(converter_.take(std::move(frame)), index, is_damaged);
    }
  }

  void note_error(int error) {
    if (error == AVERROR(ENOMEM) || error == AVERROR(ENOSYS)) check_av(error, "decode it");
    listener_({}, newest_, true);
  }

  std::shared_ptr<const AVCodecParameters> parameters_;
  FrameListener listener_;
  ConcealmentWatch concealment_;
  AvOwned<AVCodecContext> context_;
  FrameConverter converter_;
  std::int64_t newest_ = 0;
  bool shows_half_drawn_ = false;
};

}  // namespace

std::string codec_name_of(const AVCodecParameters& parameters) {
  return avcodec_get_name(parameters.codec_id);
}

std::string libav_decoder_name(const AVCodecParameters& parameters) {
  if (avcodec_find_decoder(parameters.codec_id) == nullptr) return "";
  return parameters.codec_id == AV_CODEC_ID_HEVC ? "h265" : codec_name_of(parameters);
}

std::unique_ptr<Decoder> make_libav_decoder(std::shared_ptr<const AVCodecParameters> parameters, bool live,
                                            FrameListener listener) {
  return std::make_unique<LibavDecoder>(std::move(parameters), live, std::move(listener));
}

}  // namespace camlane::media
