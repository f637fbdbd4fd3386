#include "stages/recording/clip.hpp"

#include <fstream>
#include <set>

#include "media/files/container_check.hpp"
#include "media/files/matroska_tail.hpp"
#include "stages/recording/excerpt_files.hpp"

namespace camlane::stages {
namespace {

class ClipWriter {
 public:
  ClipWriter(std::vector<RunPart> parts, const std::vector<std::string>& cameras, fs::path folder)
      : parts_(std::move(parts)), cameras_(cameras), folder_(std::move(folder)) {}

  WrittenClip write() {
    for (RunPart& part : parts_)
      part.keep_segments([&](const StoredSegment& segment) { return contains(cameras_, segment.camera); });
    hold_the_oldest();
    for (RunPart& part : parts_) copy_part(part);
    for (const auto& [camera, files] : files_of_camera_) sync_folder(folder_ / camera);
    write_excerpt_index(folder_, parts_, cameras_, "clip", true);
    sync_folder(folder_);
    return {utc_, faults_};
  }

 private:
  /// A recorder may prune them meanwhile, and copying is then far ahead of it.
  void hold_the_oldest() {
    constexpr std::size_t kMostHeld = 256;
    for (const RunPart& part : parts_) {
      for (const StoredSegment& segment : part.segments) {
        const fs::path path = part.folder / segment.file;
        if (held_.size() < kMostHeld) held_[path] = hold_file(path);
      }
    }
  }

  void copy_part(RunPart& part) {
    cameras_in_part_.clear();
    part.keep_segments([&](StoredSegment& segment) { return copy(part, segment); });
    // An index need not know of every gap, and frames that lead up to nothing would pass for the span.
    part.keep_segments([&](const StoredSegment& segment) {
      if (cameras_in_part_.contains(segment.camera)) return true;
      fs::remove(folder_ / segment.file);
      return false;
    });
  }

  void note_frames(const RunPart& part, const std::string& camera, TimeSpan times) {
    cameras_in_part_.insert(camera);
    const TimeSpan utc = part.clock.utc_of(times);
    TimeSpan& all = utc_.try_emplace(camera, utc).first->second;
    all = all.widened_to(utc);
  }

  /// Makes `segment` what was written. False if that is nothing.
  bool copy(const RunPart& part, StoredSegment& segment) {
    FileSelection source = {.path = part.folder / segment.file, .fps = segment.fps, .is_segment = true};
    if (auto held = held_.extract(source.path)) source.held = std::move(held.mapped());
    if (!source.held) source.held = hold_file(source.path);
    if (!source.held) {
      faults_.push_back(errno == ENOENT ? loss_of_segment(part, segment)
                                        : fmt::format("cannot read {}: {}", source.name(), errno_text()));
      return false;
    }
    const std::string file = segment_file(segment.camera, files_of_camera_[segment.camera]++);
    if (!needs_cut(segment, part.span)) {
      const std::optional<Nanos> last = copy_whole(source, folder_ / file);
      segment.file = file;
      if (last)
        note_frames(part, segment.camera,
                    {segment.start, std::min(segment.start + *last + segment.period(), segment.end)});
      // What is left of a damaged one is kept too.
      cameras_in_part_.insert(segment.camera);
      return true;
    }
    const SegmentCut cut = cut_segment(segment, part.span, source, folder_, file);
    if (!cut.fault.empty()) faults_.push_back(cut.fault);
    if (cut.covered) note_frames(part, segment.camera, *cut.covered);
    if (cut.segment) segment = *cut.segment;
    return cut.segment.has_value();
  }

  /// Returns the time of its last frame, if it has one.
  std::optional<Nanos> copy_whole(const FileSelection& source, const fs::path& target) {
    File copy(target, File::Mode::replace);
    const std::int64_t bytes = append_rest_of(*source.held, 0, copy);
    copy.sync();
    copy.close();
    std::ifstream copied(target, std::ios::binary);
    const std::optional<Nanos> last = last_frame_time_in_matroska(copied);
    std::string damage = bytes == 0 || is_cut_short(target) ? "it is cut short" : find_broken_framing(target);
    if (damage.empty() && !last) damage = "it has no frame that can be read";
    if (!damage.empty()) faults_.push_back(fmt::format("{} is damaged: {}", source.name(), damage));
    return last;
  }

  std::vector<RunPart> parts_;
  std::vector<std::string> cameras_;
  fs::path folder_;
  std::map<fs::path, std::shared_ptr<const Descriptor>> held_;
  std::map<std::string, int> files_of_camera_;
  /// Those that have a frame in the span of the part that is being copied.
  std::set<std::string> cameras_in_part_;
  std::map<std::string, TimeSpan> utc_;
  std::vector<std::string> faults_;
};

}  // namespace

WrittenClip write_clip(const Excerpt& excerpt, const std::vector<std::string>& cameras,
                       const fs::path& folder) {
  return ClipWriter(excerpt.parts, cameras, folder).write();
}

}  // namespace camlane::stages
