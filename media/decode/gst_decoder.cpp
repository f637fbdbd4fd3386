#include "media/decode/gst_decoder.hpp"

#include <deque>

#include "media/gst/feeder.hpp"
#include "media/gst/video_format.hpp"
#include "media/nvmm/nvmm_import.hpp"

namespace camlane::media {
namespace {

/// Finds each frame's packet by its timestamp, which is all that GStreamer's decoders are sure to pass on.
class StampedPackets {
 public:
  void add(GstClockTime stamp, std::int64_t index) {
    // More than any decoder holds back, so the oldest gave no frame.
    constexpr std::size_t kMostHeld = 64;
    const std::lock_guard lock(mutex_);
    if (packets_.size() == kMostHeld) packets_.pop_front();
    packets_.emplace_back(stamp, index);
  }

  /// A decoder changes a stamp that would go backwards, and then the oldest packet is the best guess.
  std::int64_t take(GstClockTime stamp) {
    const std::lock_guard lock(mutex_);
    if (packets_.empty()) return -1;
    auto found = std::find_if(packets_.begin(), packets_.end(),
                              [&](const auto& entry) { return entry.first == stamp; });
    if (found == packets_.end()) found = packets_.begin();
    const std::int64_t index = found->second;
    packets_.erase(found);
    return index;
  }

 private:
  std::mutex mutex_;
  std::deque<std::pair<GstClockTime, std::int64_t>> packets_;
};

bool imports_frames(const Chain& chain, const DecodeRequest& request) {
  return chain.gives_nvmm && request.nvmm && request.nvmm->is_working();
}

/// What takes a decoder's frames to a format that the kernels read, in system memory.
std::string conversion_after(const Chain& chain) {
  return (chain.gives_nvmm ? kFromNvmm + std::string(" ! ") : "") + "videoconvert dither=none";
}

class GstDecoder final : public Decoder {
 public:
  GstDecoder(Chain chain, std::shared_ptr<const CodedFormat> format, DecodeRequest request,
             FrameListener listener, StopDeadline deadline)
      : chain_(std::move(chain)),
        format_(std::move(format)),
        request_(std::move(request)),
        deadline_(std::move(deadline)) {
    shared_->listener = std::move(listener);
  }

  ~GstDecoder() override {
    const std::lock_guard lock(shared_->calling);
    shared_->listener = nullptr;
  }

  [[nodiscard]] bool takes(const CodedFormat& format) const override {
    return format.codec == format_->codec &&
           (format.codec != VideoCodec::other || format.parameters == format_->parameters);
  }

  void decode(const Packet& packet) override {
    if (!feeder_) start(packet);
    feeder_->set_caps(packet.caps.get());
    Owned<GstBuffer> buffer(gst_buffer_copy(packet.data.get()));
    if (!buffer) fail("GStreamer cannot copy a packet");
    GST_BUFFER_PTS(buffer.get()) = stamp_of(packet);
    GST_BUFFER_DTS(buffer.get()) = GST_CLOCK_TIME_NONE;
    shared_->packets.add(GST_BUFFER_PTS(buffer.get()), packet.info.index);
    feeder_->push(std::move(buffer), deadline_);
  }

  void drain() override {
    const std::unique_ptr<Feeder> feeder = std::move(feeder_);
    if (feeder) feeder->finish(deadline_);
  }

 private:
  /// What the streaming threads use. They may outlive the decoder.
  struct Shared {
    StampedPackets packets;
    std::atomic<bool> was_warned = false;
    std::mutex calling;
    FrameListener listener;
  };

  /// Stamps go on rising from file to file, and are whole microseconds, as a Jetson's decoder keeps them.
  GstClockTime stamp_of(const Packet& packet) {
    constexpr Nanos kRoomForLeadingFrames = 1000 * kSecond;
    constexpr Nanos kMicrosecond = 1000;
    if (packet.info.file != file_) offset_ = latest_ + kRoomForLeadingFrames - packet.time;
    file_ = packet.info.file;
    const Nanos stamp = std::max<Nanos>(packet.time + offset_, 0) / kMicrosecond * kMicrosecond;
    latest_ = std::max(latest_, stamp);
    return stamp;
  }

  void start(const Packet& first) {
    const auto on_frame = [shared = shared_](Frame frame, Owned<GstSample> sample) {
      GstBuffer* buffer = gst_sample_get_buffer(sample.get());
      const std::int64_t index = shared->packets.take(GST_BUFFER_PTS(buffer));
      const bool is_damaged =
          shared->was_warned.exchange(false) || GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
      sample.reset();
      const std::lock_guard lock(shared->calling);
      if (shared->listener) shared->listener(std::move(frame), index, is_damaged);
      return true;
    };
    const auto on_warning = [shared = shared_](const PipeError& warning) {
      if (warning.is(GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE)) shared->was_warned = true;
    };
    // A file's packets have not met a parser, and some decoders need what one puts in the caps.
    const std::string parser = first.demuxed ? parser_for(first.caps.get()) : "";
    std::vector<Owned<GstElement>> elements =
        chain_of(parse_chain((parser.empty() ? "" : parser + " ! ") + chain_.text));
    // One bad frame must not end the stream.
    for (GstElement* element : elements_in(elements[0].get())) set_if_present(element, "max-errors", "-1");
    const bool imports = imports_frames(chain_, request_);
    if (imports) elements.push_back(request_.nvmm->make_tap(on_frame));
    elements.push_back(parse_chain(conversion_after(chain_)));
    elements.push_back(make_frame_sink(on_frame));
    feeder_ = std::make_unique<Feeder>(
        first.caps.get(), std::move(elements),
        Feeder::Options{.is_live = request_.live, .must_reach_sink = !imports, .on_warning = on_warning});
  }

  Chain chain_;
  std::shared_ptr<const CodedFormat> format_;
  DecodeRequest request_;
  StopDeadline deadline_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::unique_ptr<Feeder> feeder_;
  std::int64_t file_ = -1;
  Nanos offset_ = 0;
  Nanos latest_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_gst_decoder(const Chain& chain, std::shared_ptr<const CodedFormat> format,
                                          const DecodeRequest& request, FrameListener listener,
                                          const StopDeadline& deadline) {
  return std::make_unique<GstDecoder>(chain, std::move(format), request, std::move(listener), deadline);
}

std::string describe_gst_decoder(const Chain& chain, const DecodeRequest& request) {
  return chain.text + " ! " +
         (imports_frames(chain, request) ? NvmmImport::tap_description() : conversion_after(chain));
}

}  // namespace camlane::media
