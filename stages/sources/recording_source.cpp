#include "media/files/file_reader.hpp"
#include "media/files/matroska_tail.hpp"
#include "media/packet.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/recording/selection.hpp"
#include "stages/sources/delivery.hpp"

namespace camlane::stages {
namespace {

/// One camera of an excerpt: its segments one after another, at the times they were captured.
class RecordingSource final : public Source {
 public:
  RecordingSource(const SourceSetup& setup, const ReplayedRecordings::Feed& feed)
      : name_(setup.camera.name), delivery_(setup), excerpt_(feed.excerpt) {
    for (const fs::path& file : feed.inputs) setup.context.files->add_input(file);
    for (const RunPart& part : excerpt_->parts) {
      for (const StoredSegment& segment : part.segments) {
        if (segment.camera == feed.camera) segments_.emplace_back(&part, &segment);
      }
    }
  }

  [[nodiscard]] bool is_live() const override { return false; }
  [[nodiscard]] bool has_outages() const override { return true; }

  SourceInfo probe(const Flag& stop) override {
    std::vector<FileSelection> files;
    files.reserve(segments_.size());
    for (const auto& [part, segment] : segments_) {
      // A segment that ends just at the start, or before, is decoded all the same: the next may need its
      // pictures.
      const Nanos start =
          std::max<Nanos>(std::min(part->span.from, segment->end - kSecond) - segment->start, 0);
      files.push_back({.path = part->folder / segment->file,
                       .start = start,
                       .is_segment = true,
                       .follows_on = segment->follows_on});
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
    const auto [last_part, last] = segments_.back();
    info.duration = std::min(last->end, last_part->span.to) + last_part->shift;
    return info;
  }

  void run(SourcePort& port) override {
    for (bool more = reader_.has_value(); more; more = open_next(port.stop()) != nullptr) {
      try {
        if (!play(port)) break;
      } catch (const StreamError& error) {
        faults_.push_back(fmt::format("{} is damaged: {}", path().string(), error.what()));
      }
    }
    if (!segments_.empty() && !next_number_ && !port.stop().raised())
      log::warn("camera \"{}\" has no frame in this span", name_);
    for (const std::string& fault : faults_) port.report_damage(fault);
  }

  void release() noexcept override { reader_.reset(); }

 private:
  [[nodiscard]] fs::path path() const { return part_->folder / segment_->file; }

  /// The first frame of the next segment that has one.
  const Decoded* open_next(const Flag& stop) {
    while (!stop.raised() && (next_ == 0 || reader_->next_file())) {
      std::tie(part_, segment_) = segments_[next_++];
      follows_its_stream_ = std::exchange(was_opened_, false) && segment_->follows_on;
      try {
        const Decoded* first = reader_->open(stop);
        was_opened_ = first != nullptr;
        if (was_opened_) return first;
      } catch (const Refusal& refusal) {
        if (std::error_code error; fs::exists(path(), error) || error) {
          note_fault(refusal.what(), find_damage_before_the_tail(path()).empty());
        } else {
          note_gone();
        }
      }
    }
    return nullptr;
  }

  void note_gone() {
    if (part_->is_lead_in(*segment_)) return;
    const std::string what = loss_of_segment(*part_, *segment_);
    if (segment_->is_missing || next_number_ || next_ == segments_.size()) {
      faults_.push_back(what);
    } else {
      // As if it had gone a moment earlier, before the span was looked for.
      log::warn("camera \"{}\": {}", name_, what);
    }
  }

  void note_fault(const std::string& what, bool is_at_the_tail) {
    if (!segment_->may_be_torn || !is_at_the_tail) {
      faults_.push_back(what);
    } else if (segment_->gap == GapReason::write_failed) {
      log::info("camera \"{}\": a segment ends where the recorder could not write: {}", name_, what);
    } else {
      log::info("camera \"{}\": the recording has a torn end, as when it is still being written: {}", name_,
                what);
    }
  }

  /// Returns whether more are wanted.
  bool play(SourcePort& port) {
    std::int64_t number = segment_->first_frame;
    bool starts_file = true;
    int frames_since_damage = 0;
    if (!follows_its_stream_) first_whole_number_ = number + segment_->refresh_frames;
    while (std::optional<Decoded> frame = reader_->next(port.stop())) {
      delivery_.note_decoder(port, *frame);
      number = segment_->first_frame + frame->number;
      if (!reader_->damage().empty()) ++frames_since_damage;
      const Nanos captured = segment_->start + reader_->file().start + frame->time;
      if (captured >= part_->span.to - kRoundingSlack) {
        // FFmpeg passes over a hole with no sign.
        const std::string damage = reader_->damage();
        note_damage(damage.empty() ? find_damage_before_the_tail(path()) : damage, number, false);
        return true;
      }
      // An open group's key frame ends one file and starts the next.
      const Nanos time = captured + part_->shift;
      const bool repeated =
          std::exchange(starts_file, false) && last_time_ && std::abs(time - *last_time_) < 2 * kMillisecond;
      last_time_ = time;
      if (repeated || number < first_whole_number_ || captured < part_->span.from - kRoundingSlack) continue;
      restore(frame->frame.format);
      frame->fps = segment_->fps;
      const FrameInfo info = {.number = renumbered(number++),
                              .time = std::max<Nanos>(time, 0),
                              .recorded_utc = std::max<Nanos>(part_->clock.utc_at(captured), 1)};
      if (!delivery_.push(port, std::move(*frame), info)) return false;
    }
    if (port.stop().raised()) return false;
    const FileFaults faults = reader_->faults();
    // A torn last packet spoils its own picture, and the few that were decoded earlier and are shown later.
    constexpr int kMostReordered = 4;
    const bool is_at_the_tail =
        faults.damage.empty() || (!reader_->damage().empty() && frames_since_damage <= kMostReordered &&
                                  find_damage_before_the_tail(path()).empty());
    note_damage(faults.is_cut_short && is_at_the_tail ? "it is cut short" : faults.damage, number,
                is_at_the_tail);
    return true;
  }

  void note_damage(const std::string& damage, std::int64_t number, bool is_at_the_tail) {
    if (damage.empty()) return;
    note_fault(fmt::format("{} is damaged; reading stopped at frame {}: {}", path().string(), number, damage),
               is_at_the_tail);
  }

  /// Each run numbers its frames from 0, and outputs must not be given a number twice.
  std::int64_t renumbered(std::int64_t number) {
    added_to_numbers_ = std::max(added_to_numbers_, next_number_.value_or(number) - number);
    next_number_ = number + added_to_numbers_ + 1;
    return number + added_to_numbers_;
  }

  void restore(FrameFormat& format) const {
    format.orientation = segment_->orientation;
    if (segment_->size.width <= 0 || segment_->size.height <= 0) return;
    format.image.width = std::min(format.image.width, segment_->size.width);
    format.image.height = std::min(format.image.height, segment_->size.height);
  }

  std::string name_;
  Delivery delivery_;
  std::shared_ptr<const Excerpt> excerpt_;
  std::vector<std::pair<const RunPart*, const StoredSegment*>> segments_;
  std::size_t next_ = 0;
  const RunPart* part_ = nullptr;
  const StoredSegment* segment_ = nullptr;
  bool was_opened_ = false;
  /// The decoder has had the segment before this one.
  bool follows_its_stream_ = false;
  std::optional<FileReader> reader_;
  std::optional<Nanos> last_time_;
  /// The pictures before it are within the intra refresh at which decoding began.
  std::int64_t first_whole_number_ = 0;
  /// None before the first frame.
  std::optional<std::int64_t> next_number_;
  std::int64_t added_to_numbers_ = 0;
  std::vector<std::string> faults_;
};

}  // namespace

std::unique_ptr<Source> make_replayed_source(const SourceSetup& setup) {
  const Params& sections = setup.context.config.sections;
  if (!sections.has<ReplayedRecordings>()) return nullptr;
  const auto& feeds = sections.get<ReplayedRecordings>().feeds;
  const auto feed = feeds.find(setup.camera.name);
  return feed != feeds.end() ? std::make_unique<RecordingSource>(setup, feed->second) : nullptr;
}

std::unique_ptr<Source> make_recording_source(const SourceSetup& setup, const fs::path& folder) {
  const std::vector<StoredRun> runs = read_runs(folder.has_parent_path() ? folder.parent_path() : ".");
  if (runs.empty()) refuse("the recording {} is gone", folder.parent_path().string());
  const std::string camera = folder.filename();
  SpanRequest request;
  if (setup.context.start > 0) request.start = setup.context.start;
  const auto excerpt = std::make_shared<const Excerpt>(select_span(runs, request).excerpt);
  if (excerpt->parts.empty() && !request.start)
    refuse("the recording {} has no video left", runs[0].folder.string());
  excerpt->warn_of_what_it_lacks(camera, setup.camera.name);
  warn_of_unlisted_segments(runs[0], camera);
  return std::make_unique<RecordingSource>(setup, ReplayedRecordings::Feed{excerpt, camera, files_of(runs)});
}

}  // namespace camlane::stages
