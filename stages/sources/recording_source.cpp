#include "media/files/file_reader.hpp"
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
    warn_of_what_is_not_played(folder);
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
    std::vector<RecordingIndex::Segment>& segments = index_.segments;
    auto first = segments.begin();
    while (segments.end() - first > 1 && first[1].start <= origin_) ++first;
    segments.erase(segments.begin(), first);
  }

  [[nodiscard]] bool is_live() const override { return false; }
  [[nodiscard]] bool has_outages() const override { return true; }

  SourceInfo probe(const Flag& stop) override {
    std::vector<FileSelection> files;
    files.reserve(index_.segments.size());
    const RecordingIndex::Segment* earlier = nullptr;
    for (const RecordingIndex::Segment& segment : index_.segments) {
      files.push_back({.path = folder_ / segment.file,
                       .start = std::max<Nanos>(origin_ - segment.start, 0),
                       .is_segment = true,
                       .follows_on = earlier != nullptr && !has_outage_between(*earlier, segment)});
      earlier = &segment;
    }
    if (files.empty()) return {};
    DecodeRequest request = delivery_.decode_request();
    request.is_recording = true;
    reader_.emplace(files, request, FileReader::Options());
    const Decoded* first = open_next(stop);
    if (first == nullptr) {
      reader_.reset();
      return {};
    }
    SourceInfo info = delivery_.describe(*first);
    restore(*info.format);
    info.fps = segment_->fps;
    info.duration = std::max<Nanos>(std::max(index_.end, index_.segments.back().start) - origin_, 0);
    return info;
  }

  void run(SourcePort& port) override {
    for (bool more = reader_.has_value(); more; more = open_next(port.stop()) != nullptr) {
      try {
        if (!play(port)) break;
      } catch (const StreamError& error) {
        note_fault(fmt::format("{} is damaged: {}", (folder_ / segment_->file).string(), error.what()));
      }
    }
    for (const std::string& fault : faults_) port.report_damage(fault);
  }

  void release() noexcept override { reader_.reset(); }

 private:
  [[nodiscard]] bool has_outage_between(const RecordingIndex::Segment& earlier,
                                        const RecordingIndex::Segment& later) const {
    return std::any_of(
        index_.outages.begin(), index_.outages.end(), [&](const RecordingIndex::Outage& outage) {
          return outage.camera == later.camera && outage.start >= earlier.start && outage.start < later.start;
        });
  }

  /// Neither need be a fault: max_gb removes the oldest, and a power cut can take the index's last lines.
  void warn_of_what_is_not_played(const fs::path& folder) const {
    std::set<fs::path> unlisted;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      if (entry->path().extension() == ".mkv") unlisted.insert(entry->path().filename());
    }
    int gone = 0;
    bool has_begun = false;
    for (const RecordingIndex::Segment& segment : index_.segments) {
      if (segment.camera != folder.filename()) continue;
      has_begun |= unlisted.erase(fs::path(segment.file).filename()) > 0;
      gone += has_begun ? 0 : 1;
    }
    if (gone > 0)
      log::warn(
          "camera \"{}\": its first {} of the recording's segments are gone, as when max_gb removed them",
          name_, gone);
    if (!unlisted.empty())
      log::warn(
          "camera \"{}\": the index does not list {} of the segments in {}, from {} on, so they are not "
          "played",
          name_, unlisted.size(), folder.string(), unlisted.begin()->string());
  }

  /// The first frame of the next segment that has one.
  const Decoded* open_next(const Flag& stop) {
    while (!stop.raised() && (next_ == 0 || reader_->next_file())) {
      segment_ = &index_.segments[next_++];
      try {
        if (const Decoded* first = reader_->open(stop)) return first;
      } catch (const Refusal& refusal) {
        note_fault(refusal.what());
      }
    }
    return nullptr;
  }

  /// The last segment of a recorder that was killed is expected to be torn, and so is one that met a full
  /// disk.
  void note_fault(const std::string& what) {
    if (index_.end == 0 && next_ == index_.segments.size()) {
      log::info("camera \"{}\": the recording has a torn end: {}", name_, what);
      return;
    }
    if (index_.ends_in_failed_write(*segment_) && fs::exists(folder_ / segment_->file)) {
      log::info("camera \"{}\": a segment ends where the recorder could not write: {}", name_, what);
      return;
    }
    faults_.push_back(what);
  }

  bool play(SourcePort& port) {
    std::int64_t number = segment_->first_frame;
    bool starts_file = true;
    if (!reader_->file().follows_on) first_whole_number_ = number + segment_->refresh_frames;
    while (std::optional<Decoded> frame = reader_->next(port.stop())) {
      delivery_.note_decoder(port, *frame);
      number = segment_->first_frame + frame->number;
      const Nanos captured = segment_->start + reader_->file().start + frame->time;
      // An open group's key frame ends one file and starts the next.
      const bool repeated = std::exchange(starts_file, false) && last_captured_ &&
                            std::abs(captured - *last_captured_) < 2 * kMillisecond;
      last_captured_ = captured;
      if (repeated || number < first_whole_number_) continue;
      restore(frame->frame.format);
      frame->fps = segment_->fps;
      const FrameInfo info = {.number = number++,
                              .time = std::max<Nanos>(captured - origin_, 0),
                              .recorded_utc = index_.started_utc + captured};
      if (!delivery_.push(port, std::move(*frame), info)) return false;
    }
    if (port.stop().raised()) return false;
    const fs::path file = folder_ / segment_->file;
    const FileFaults faults = reader_->faults();
    const std::string damage = faults.is_cut_short ? "it is cut short" : faults.damage;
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
  std::optional<FileReader> reader_;
  std::optional<Nanos> last_captured_;
  /// The pictures before it are within the intra refresh at which decoding began.
  std::int64_t first_whole_number_ = 0;
  std::vector<std::string> faults_;
};

}  // namespace

std::unique_ptr<Source> make_recording_source(const SourceSetup& setup, const fs::path& folder) {
  return std::make_unique<RecordingSource>(setup, folder);
}

}  // namespace camlane::stages
