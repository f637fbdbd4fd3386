#include <deque>

#include "media/files/segment_writer.hpp"
#include "stages/sinks/encoding_sink.hpp"
#include "stages/sinks/file_names.hpp"

namespace camlane::stages {
namespace {

struct SegmentParams {
  std::optional<double> segment_s;
  std::optional<double> max_gb;
};

/// What a sink's writers have lost, on its way from their threads to the sink's.
class LossNote {
 public:
  void put(const std::string& loss) {
    const std::lock_guard lock(mutex_);
    if (loss_.empty()) loss_ = loss;
  }

  std::string take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(loss_, "");
  }

 private:
  std::mutex mutex_;
  std::string loss_;
};

/// The frames that are inside an encoder, on their way from the sink's thread to the one that names the
/// files. Each gives one packet, in order.
class FramesInEncoder {
 public:
  void add(const FrameInfo& frame) {
    const std::lock_guard lock(mutex_);
    frames_.push_back(frame);
  }

  FrameInfo oldest() {
    const std::lock_guard lock(mutex_);
    return frames_.at(0);
  }

  void remove_oldest() {
    const std::lock_guard lock(mutex_);
    frames_.pop_front();
  }

 private:
  std::mutex mutex_;
  std::deque<FrameInfo> frames_;
};

class VideoSink final : public EncodingSink {
 public:
  explicit VideoSink(const SinkSetup& setup)
      : EncodingSink(setup), pattern_(setup.pattern({"camera", "run", "segment", "time"})) {
    // Only whole files can be removed, so max_gb needs segments.
    constexpr double kSecondsUnderMaxGb = 60;
    const auto& params = setup.output.params.get<SegmentParams>();
    segment_length_ = from_seconds(params.segment_s.value_or(params.max_gb ? kSecondsUnderMaxGb : 0));
    if (segment_length_ > 0 && !pattern_.has("segment") && !pattern_.has("time"))
      pattern_.append_to_stem("segment");
    setup.claim(pattern_);
    if (!params.max_gb) return;
    std::shared_ptr<Retention>& retention = setup.shared.retentions[setup.output.name];
    const std::string& uri = setup.output.uri;
    // It names the ledger, so it must stay the same in every release.
    std::string owner = uri.substr(uri.rfind('/', uri.find('{')) + 1);
    if (setup.output.cameras) owner += join(*setup.output.cameras);
    if (!retention) retention = std::make_shared<Retention>(pattern_.root(), owner, params.max_gb);
    retention_ = retention;
  }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    try {
      if (writer_ && writer_->has_lost_its_file()) finish(deadline);
      // With no writer there is no encoder either, and the next starts empty.
      if (!writer_) frames_ = std::make_shared<FramesInEncoder>();
      frames_->add(frame.info);
      encode(frame, segment_length_, setup().live, deadline);
    } catch (...) {
      writer_.reset();
      throw;
    }
  }

  std::string find_loss() override { return loss_->take(); }

 private:
  void close(const StopDeadline& deadline) override {
    const std::shared_ptr<SegmentWriter> writer = std::move(writer_);
    if (writer) writer->close(deadline);
  }

  std::function<void(Packet)> packet_handler(const StopDeadline& deadline) override {
    if (setup().files.discards()) return [](const Packet&) {};
    // A run's name is the first thing that needs room.
    if (retention_ && !names_) retention_->make_room();
    if (!names_) names_ = std::make_shared<FileNames>(setup(), pattern_);
    names_->retry();
    writer_ = std::make_shared<SegmentWriter>(SegmentWriter::Settings{
        .next_path = [names = names_, frames = frames_](
                         const Packet&, std::int64_t) { return names->next(frames->oldest()); },
        .segment_length = segment_length_,
        .retention = retention_,
        .on_loss = std::bind_front(&LossNote::put, loss_)});
    return [writer = writer_, frames = frames_, deadline](const Packet& packet) {
      writer->write(packet, deadline);
      frames->remove_oldest();
    };
  }

  PathPattern pattern_;
  Nanos segment_length_ = 0;
  std::shared_ptr<Retention> retention_;
  std::shared_ptr<FileNames> names_;
  std::shared_ptr<FramesInEncoder> frames_;
  std::shared_ptr<LossNote> loss_ = std::make_shared<LossNote>();
  std::shared_ptr<SegmentWriter> writer_;
};

}  // namespace

ParamTable segment_params() {
  return {param::number("segment_s", &SegmentParams::segment_s, 0.1, kSecondsInDay,
                        "Starts a new video file this often."),
          param::number("max_gb", &SegmentParams::max_gb, 1e-6, 1e6,
                        "Removes this output's oldest video files, over all runs, to stay under this size. "
                        "Segments then default to 60 s.")
              .replayed_as(InReplay::ignored)};
}

std::unique_ptr<Sink> make_video_sink(const SinkSetup& setup) { return std::make_unique<VideoSink>(setup); }

}  // namespace camlane::stages
