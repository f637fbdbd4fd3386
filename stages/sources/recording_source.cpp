#include "media/files/container_check.hpp"
#include "media/files/video_file.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/recording/index.hpp"
#include "stages/sources/delivery.hpp"

namespace camlane::stages {
namespace {

/// One camera of a recording: its segments one after another, at the times they were captured.
class RecordingSource final : public Source {
 public:
  RecordingSource(const SourceSetup& setup, const fs::path& folder)
      : name_(setup.camera.name),
        folder_(folder.parent_path()),
        delivery_(setup),
        index_(read_index(folder_)) {
    // max_gb removes a camera's oldest. A file that is missing after one that is there is a fault.
    std::set<std::string> begun;
    std::erase_if(index_.segments, [&](const RecordingIndex::Segment& segment) {
      if (fs::is_regular_file(folder_ / segment.file)) begun.insert(segment.camera);
      return !begun.contains(segment.camera);
    });
    if (index_.segments.empty()) refuse("the recording {} has no video left", folder_.string());
    origin_ = index_.segments[0].start;
    setup.context.files->add_input(folder_ / kIndexName);
    for (const RecordingIndex::Segment& segment : index_.segments) {
      setup.context.files->add_input(folder_ / segment.file);
      origin_ = std::min(origin_, segment.start);
    }
    origin_ += setup.context.start;
    std::erase_if(index_.segments, [&](const RecordingIndex::Segment& segment) {
      return segment.camera != folder.filename();
    });
    while (next_ + 1 < index_.segments.size() && index_.segments[next_ + 1].start <= origin_) ++next_;
  }

  [[nodiscard]] bool is_live() const override { return false; }
  [[nodiscard]] bool has_outages() const override { return true; }

  SourceInfo probe() override {
    if (!open_next()) return {};
    SourceInfo info = delivery_.describe(*reader_->peek(Flag()), reader_->stream_info().decoder);
    restore(*info.format);
    info.fps = segment_->fps;
    info.duration = std::max<Nanos>(std::max(index_.end, index_.segments.back().start) - origin_, 0);
    return info;
  }

  void run(SourcePort& port) override {
    for (bool more = reader_ != nullptr; more; more = open_next()) {
      try {
        if (!play(port)) break;
      } catch (const StreamError& error) {
        note_fault(fmt::format("{} is damaged: {}", (folder_ / segment_->file).string(), error.what()));
      }
    }
    reader_.reset();
    for (const std::string& fault : faults_) port.report_damage(fault);
  }

 private:
  bool open_next() {
    for (reader_.reset(); !reader_ && next_ < index_.segments.size();) {
      segment_ = &index_.segments[next_++];
      DecodeRequest request = delivery_.decode_request();
      request.start = std::max<Nanos>(origin_ - segment_->start, 0);
      try {
        reader_ = open_video_file(name_, folder_ / segment_->file, request);
      } catch (const Refusal& refusal) {
        note_fault(refusal.what());
      }
    }
    return reader_ != nullptr;
  }

  /// The last segment of a recorder that was killed is expected to be torn.
  void note_fault(const std::string& what) {
    if (index_.end == 0 && next_ == index_.segments.size()) {
      log::info("camera \"{}\": the recording has a torn end: {}", name_, what);
      return;
    }
    faults_.push_back(what);
  }

  bool play(SourcePort& port) {
    const StreamInfo stream_info = reader_->stream_info();
    port.set_decoder(stream_info.decoder);
    std::int64_t number = segment_->first_frame + stream_info.skipped;
    bool starts_file = true;
    while (std::optional<Decoded> frame = reader_->next(port.stop())) {
      const Nanos captured = segment_->start + frame->time - stream_info.origin.value_or(0);
      // An open group's key frame ends one file and starts the next.
      const bool repeated = std::exchange(starts_file, false) && last_captured_ &&
                            std::abs(captured - *last_captured_) < 2 * kMillisecond;
      last_captured_ = captured;
      if (repeated) {
        ++number;
        continue;
      }
      restore(frame->format);
      frame->fps = segment_->fps;
      const FrameInfo info = {.number = number++,
                              .time = std::max<Nanos>(captured - origin_, 0),
                              .recorded_utc = index_.started_utc + captured};
      if (!delivery_.push(port, std::move(*frame), info)) return false;
    }
    if (port.stop().raised()) return false;
    const fs::path file = folder_ / segment_->file;
    std::string damage = check_container(file) == ContainerState::cut_short ? "it is cut short"
                                                                            : reader_->stream_info().damage;
    if (damage.empty()) damage = find_broken_framing(file);
    if (!damage.empty())
      note_fault(
          fmt::format("{} is damaged; reading stopped at frame {}: {}", file.string(), number, damage));
    return true;
  }

  void restore(FrameFormat& format) const {
    format.orientation = segment_->orientation;
    if (segment_->size.width <= 0 || segment_->size.height <= 0) return;
    format.image.width = std::min(format.image.width, segment_->size.width);
    format.image.height = std::min(format.image.height, segment_->size.height);
  }

  std::string name_;
  fs::path folder_;
  Delivery delivery_;
  RecordingIndex index_;
  Nanos origin_ = 0;
  std::size_t next_ = 0;
  const RecordingIndex::Segment* segment_ = nullptr;
  std::unique_ptr<VideoReader> reader_;
  std::optional<Nanos> last_captured_;
  std::vector<std::string> faults_;
};

}  // namespace

std::unique_ptr<Source> make_recording_source(const SourceSetup& setup, const fs::path& folder) {
  return std::make_unique<RecordingSource>(setup, folder);
}

}  // namespace camlane::stages
