#include "stages/recording/recorder.hpp"

#include "media/encode/encoder_choice.hpp"
#include "pipeline/base/thread.hpp"
#include "stages/sources/source_wrapper.hpp"

namespace camlane::stages {
namespace {

/// Shows the recorder what passes between a source and the pipeline.
class RecordedSource final : public SourceWrapper {
 public:
  RecordedSource(std::unique_ptr<Source> source, std::shared_ptr<CameraRecorder> recorder)
      : SourceWrapper(std::move(source)), recorder_(std::move(recorder)) {}

  [[nodiscard]] bool is_recorded() const override { return true; }
  void note_taken(const Frame& frame) override { recorder_->add_frame(frame); }

  void run(SourcePort& port) override {
    recorder_->start(port.epoch(), is_live());
    const FinishOnExit finish{*recorder_};
    SourceWrapper::run(port);
  }

 private:
  /// What was recorded is kept also when the source fails.
  struct FinishOnExit {
    CameraRecorder& recorder;
    ~FinishOnExit() { recorder.finish(); }
  };

  void report_lost(const std::string& reason) override {
    recorder_->add_outage();
    SourceWrapper::report_lost(reason);
  }

  std::shared_ptr<CameraRecorder> recorder_;
};

void store_packet(SegmentWriter& writer, Track& track, const Packet& packet, const StopDeadline& deadline) {
  if (!writer.write(packet, deadline)) track.add_passed_over();
}

}  // namespace

CameraRecorder::CameraRecorder(std::shared_ptr<Recording> recording, std::string camera, Device& device)
    : recording_(std::move(recording)),
      camera_(std::move(camera)),
      track_(std::make_shared<Track>(recording_, camera_)),
      keeper_(device) {}

std::unique_ptr<Source> CameraRecorder::wrap(std::unique_ptr<Source> source,
                                             std::shared_ptr<CameraRecorder> recorder) {
  return std::make_unique<RecordedSource>(std::move(source), std::move(recorder));
}

void CameraRecorder::start(Nanos epoch, bool live) {
  live_ = live;
  track_->start(epoch, live);
  const auto next_path = [this, self = shared_from_this()](const Packet& first, std::int64_t frames) {
    const double fps = fps_ > 0 ? fps_.load() : first.stated_fps().value_or(kDefaultFps);
    return track_->begin_segment({.start = first.time,
                                  .first_frame = frames,
                                  .fps = fps,
                                  .orientation = orientation_,
                                  .size = size_,
                                  .refresh_frames = live_ ? first.info.refresh_frames : 0});
  };
  writer_ = std::make_shared<SegmentWriter>(SegmentWriter::Settings{
      .next_path = next_path,
      .segment_length = recording_->segment_length(),
      .retention = recording_->retention(),
      .also_sync = [recording = recording_] { recording->sync(); },
      .on_loss = [recording = recording_,
                  part = part()](const std::string& what) { recording->meters().report_loss(part, what); },
      .on_written = std::bind_front(&Track::add_written, track_)});
  thread_ = start_thread([this] { serve(); });
}

void CameraRecorder::add_packet(const Packet& packet, Nanos time) {
  // A live stream begins at a key frame, unless it has none.
  if (packet.is_key()) has_had_key_frame_ = true;
  if (live_ && !has_had_key_frame_)
    recording_->meters().report_failing(part(), "the camera marks no key frame, so no segment can start");
  Item item;
  item.packet = packet.copy();
  item.bytes = packet.bytes();
  item.packet.time = time + packet_delay_;
  enqueue(std::move(item));
}

void CameraRecorder::add_frame(const Frame& frame) {
  fps_ = frame.info.fps;
  if (has_packets_) return;
  Item item;
  item.picture = keeper_.copy(frame);
  item.bytes = kernels::layout_bytes(frame.view.format);
  enqueue(std::move(item));
}

void CameraRecorder::add_outage() { enqueue(Item()); }

void CameraRecorder::enqueue(Item item) {
  constexpr std::size_t kMostQueued = 48'000'000;
  constexpr std::size_t kMostItems = 10'000;
  const auto has_room = [&] {
    // Each gap costs a new file, so one ends only when most of the queue is free again.
    const std::size_t share = left_out_ ? 4 : 1;
    return queued_bytes_ < kMostQueued / share && items_.size() < kMostItems / share;
  };
  std::unique_lock lock(mutex_);
  if (!live_) changed_.wait(lock, [&] { return has_room() || finishing_; });
  if (finishing_) return;
  if (!has_room()) {
    left_out_ = left_out_.value_or(0) + (item.is_frame() ? 1 : 0);
    lock.unlock();
    if (!item.is_frame()) return;
    track_->leave_out(GapReason::queue_full);
    recording_->meters().report_failing(part(), "it cannot keep up with the camera, and leaves frames out");
    return;
  }
  item.left_out = std::exchange(left_out_, std::nullopt);
  queued_bytes_ += item.bytes;
  items_.push_back(std::move(item));
  changed_.notify_all();
}

std::optional<CameraRecorder::Item> CameraRecorder::dequeue() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return finishing_ || !items_.empty(); });
  if (items_.empty()) return {};
  Item item = std::move(items_.front());
  items_.pop_front();
  queued_bytes_ -= item.bytes;
  changed_.notify_all();
  return item;
}

void CameraRecorder::serve() {
  constexpr Nanos kRetryAfter = 2 * kSecond;
  Nanos retry_at = 0;
  while (std::optional<Item> item = dequeue()) {
    track_->skip_numbers(item->left_out.value_or(0));
    if (now() >= retry_at) {
      if (item->is_frame()) track_->add_pending();
      if (!attempt([&] { write(*item); }, "; retrying")) retry_at = now() + kRetryAfter;
    } else if (item->is_frame()) {
      track_->leave_out(GapReason::write_failed);
      track_->skip_numbers(1);
    }
  }
  // Nothing is queued once the recorder is finishing, so `left_out_` stands still.
  attempt(
      [&] {
        close_file();
        if (left_out_) track_->begin_gap(GapReason::queue_full);
      },
      "");
  writer_.reset();
  track_->finish();
  recording_->sync();
}

bool CameraRecorder::attempt(const std::function<void()>& action, const char* then) {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    recording_->meters().report_failing(part(), error.what() + std::string(then));
    encoder_.reset();
    writer_->abandon();
    track_->begin_gap(GapReason::write_failed);
    track_->drop_pending();
    return false;
  }
}

void CameraRecorder::write(Item& item) {
  if (item.left_out) begin_gap(GapReason::queue_full);
  if (writer_->has_lost_its_file()) begin_gap(GapReason::file_lost);
  if (item.picture) {
    encode(item);
  } else if (item.packet.data) {
    if (encoder_) close_file();
    size_ = {};
    // A live camera's clock may be set back after a pause, and no key frame is shown before an earlier frame.
    Nanos& time = item.packet.time;
    if (live_ && item.packet.is_key()) time = std::max(time, latest_packet_time_ + 1);
    latest_packet_time_ = std::max(latest_packet_time_, time);
    store_packet(*writer_, *track_, item.packet, deadline_);
  } else {
    begin_gap(GapReason::camera);
  }
}

void CameraRecorder::encode(const Item& item) {
  const ImageFormat& given = item.picture.format.image;
  const int height = (given.height + 1) & ~1;
  const bool is_420 = given.pixel == PixelFormat::nv12 || given.pixel == PixelFormat::i420;
  const FrameFormat format = {{is_420 ? given.pixel : PixelFormat::nv12, (given.width + 1) & ~1, height,
                               kernels::is_yuv(given.pixel) ? given.color : kernels::default_color(height)},
                              {},
                              item.picture.format.pixel_shape};
  if (encoder_ && (format != encoded_format_ || given.size() != size_)) close_file();
  if (!encoder_) {
    encoded_format_ = format;
    size_ = given.size();
    orientation_ = item.picture.format.orientation;
    const StreamChain chain = chain_for_stream(
        choose_encoder(Codec::h264, recording_->encoder(), recording_->gpu()), format, fps_, 0, true);
    encoder_ = std::make_unique<Encoder>(
        chain, format, fps_, [writer = writer_, track = track_, deadline = deadline_](const Packet& packet) {
          store_packet(*writer, *track, packet, deadline);
        });
  }
  if (format.image == given) {
    encoder_->push(item.picture, recording_->segment_length(), deadline_);
    return;
  }
  convert_(item.picture.view, converted_.reset(format.image));
  encoder_->push(converted_, item.picture.info.time, recording_->segment_length(), deadline_);
}

void CameraRecorder::close_file() {
  const std::unique_ptr<Encoder> encoder = std::move(encoder_);
  if (encoder) encoder->finish(deadline_);
  writer_->close(deadline_);
  if (encoder) encoder->require_every_frame();
}

void CameraRecorder::begin_gap(GapReason reason) {
  // What follows cannot be decoded until its next key frame, where a new file starts.
  close_file();
  track_->begin_gap(reason);
}

std::string CameraRecorder::part() const { return fmt::format("recording camera \"{}\"", camera_); }

void CameraRecorder::finish() {
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
    changed_.notify_all();
  }
  deadline_.start();
  thread_.join();
  writer_.reset();
}

}  // namespace camlane::stages
