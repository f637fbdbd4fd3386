#include "media/encode/encoder.hpp"

#include <deque>

#include "media/bitstream/nal_units.hpp"
#include "media/encode/encoder_chains.hpp"
#include "media/encode/retag.hpp"
#include "media/files/segment_writer.hpp"
#include "media/gst/feeder.hpp"
#include "media/gst/video_format.hpp"
#include "media/pictures/host_picture.hpp"

namespace camlane::media {
namespace {

/// h264parse marks every intra frame as a key frame, though later ones may refer past one that is no IDR.
/// x264 makes such frames at a change of scene.
void unmark_false_key_frame(Packet& packet) {
  if (!packet.is_key() || media_type_of(packet.caps.get()) != "video/x-h264") return;
  if (read_access_unit(MappedBytes(packet.data.get()).view(), VideoCodec::h264).slice_type == kH264Idr)
    return;
  packet.data.reset(gst_buffer_make_writable(packet.data.release()));
  GST_BUFFER_FLAG_SET(packet.data.get(), GST_BUFFER_FLAG_DELTA_UNIT);
}

}  // namespace

/// The times of the frames that are inside the element. With no B-frames, they come out in order.
class Encoder::PendingFrames {
 public:
  void add(Nanos time) {
    const std::lock_guard lock(mutex_);
    times_.push_back(time);
  }

  /// The time of the next packet. None if no frame is left for it.
  std::optional<Nanos> take() {
    const std::lock_guard lock(mutex_);
    if (times_.empty()) return {};
    const Nanos time = times_.front();
    times_.pop_front();
    ++taken_;
    changed_.notify_one();
    return time;
  }

  /// Gives up once no packet has come for that long. Returns how many are left.
  std::size_t wait_until_at_most(std::size_t frames, Nanos silence) {
    std::unique_lock lock(mutex_);
    while (times_.size() > frames) {
      const std::size_t before = times_.size();
      if (!changed_.wait_for(lock, std::chrono::nanoseconds(silence), [&] { return times_.size() < before; }))
        break;
    }
    return times_.size();
  }

  [[nodiscard]] std::int64_t taken() const { return taken_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Nanos> times_;
  std::atomic<std::int64_t> taken_ = 0;
};

Encoder::Encoder(const StreamChain& chain, const FrameFormat& format, double fps,
                 std::function<void(Packet)> on_packet)
    : format_(format),
      fps_(fps),
      period_(from_seconds(1 / fps)),
      on_packet_(std::move(on_packet)),
      fallback_(chain.fallback) {
  start(chain);
}

Encoder::~Encoder() = default;

void Encoder::start(const Chain& chain) {
  feeder_.reset();
  name_ = chain.element;
  // Software may look ahead, and holds frames for each of its threads.
  most_held_ = chain.is_hardware ? 60 : 300;
  pending_ = std::make_shared<PendingFrames>();
  const auto on_sample = [name = name_, format = format_, pending = pending_,
                          on_packet = on_packet_](Owned<GstSample> sample) {
    Packet packet = Packet::of(gst_sample_get_buffer(sample.get()), gst_sample_get_caps(sample.get()), 0);
    unmark_false_key_frame(packet);
    if (pending->taken() == 0 && !packet.is_key()) fail("{} did not start with a key frame", name);
    const std::optional<Nanos> time = pending->take();
    if (!time) fail("{} gave more packets than it was given frames", name);
    packet.time = *time;
    retag(packet, format);
    on_packet(std::move(packet));
    return true;
  };
  BuiltEncoder built = build_encoder(chain);
  element_ = std::move(built.element);
  // The converter passes frames through, unless software has had to stand in for hardware with another
  // format.
  feeder_ = std::make_unique<Feeder>(
      caps_of(format_, fps_).get(),
      chain_of(make_element("videoconvert"), std::move(built.bin), make_callback_sink(on_sample)),
      Feeder::Options{.reads_video_meta = reads_video_meta(chain)});
}

void Encoder::push(const Frame& frame, Nanos segment_length, const StopDeadline& deadline) {
  // A live run must not learn of the loss only at its end.
  require_packets_for(frames_ - most_held_);
  Nanos time = frame.info.time;
  if (frames_ > 0) time = std::max(time, last_time_ + std::min(kMillisecond, period_ / 2));
  plan_cut(time, segment_length);
  if (std::exchange(wants_key_frame_, false) && frames_ > 0) force_key_frame();
  try {
    feed(frame, time, deadline);
  } catch (const std::exception& error) {
    if (!fallback_ || frames_ > 0 || pending_->taken() > 0) throw;
    log::warn("{} cannot start, so {} encodes this stream: {}", name_, fallback_->element, error.what());
    start(*fallback_);
    feed(frame, time, deadline);
  }
  last_time_ = time;
  ++frames_;
}

void Encoder::push(HostPicture& picture, Nanos time, Nanos segment_length, const StopDeadline& deadline) {
  const auto lent = std::make_shared<HostPicture>(std::exchange(picture, {}));
  Frame frame = {.view = lent->view(), .format = format_, .lease = lent};
  frame.info.time = time;
  push(frame, segment_length, deadline);
  picture = std::move(*lent);
}

void Encoder::feed(const Frame& frame, Nanos time, const StopDeadline& deadline) {
  pending_->add(time);
  // A Jetson's encoder mistimes frames that are off the grid, so no element sees the true times.
  feeder_->lend(frame, frames_ * period_, period_, deadline);
}

void Encoder::plan_cut(Nanos time, Nanos segment_length) {
  // The writer starts a file no sooner than 2 ms after the last frame, rounded to the container's tick. If a
  // segment were counted from earlier than that, the next key frame could come just before the writer is due.
  constexpr Nanos kGapAtACut = 5 * kMillisecond / 2;
  if (frames_ == 0) {
    segment_start_ = time;
  } else if (SegmentWriter::is_due(time, segment_start_, segment_length)) {
    segment_start_ = std::max(time, last_time_ + kGapAtACut);
    request_key_frame();
  }
}

void Encoder::force_key_frame() {
  constexpr const char* kSignal = "force-IDR";
  if (g_signal_lookup(kSignal, G_OBJECT_TYPE(element_.get())) == 0) {
    feeder_->request_key_frame();
    return;
  }
  // A Jetson's encoder ignores GStreamer's request. Its signal acts on whichever frame the hardware takes
  // next, so the earlier ones must be out. One that keeps some for good must not hold up every cut.
  constexpr Nanos kLongestWait = kSecond / 2;
  held_back_ = pending_->wait_until_at_most(held_back_, kLongestWait);
  g_signal_emit_by_name(element_.get(), kSignal);
}

void Encoder::finish(const StopDeadline& deadline) { feeder_->finish(deadline); }

void Encoder::require_packets_for(std::int64_t frames) const {
  const std::int64_t packets = pending_->taken();
  if (packets < frames) fail("{} was given {} frames, and encoded {}", name_, frames_, packets);
}

}  // namespace camlane::media
