#include "stages/recording/clip.hpp"

#include "media/files/container_check.hpp"
#include "stages/recording/excerpt_files.hpp"

namespace camlane::stages {
namespace {

class ClipWriter {
 public:
  ClipWriter(std::vector<RunPart> parts, const std::vector<std::string>& cameras, fs::path folder)
      : parts_(std::move(parts)), cameras_(cameras), folder_(std::move(folder)) {}

  std::vector<std::string> write() {
    for (RunPart& part : parts_)
      part.keep_segments([&](const StoredSegment& segment) { return contains(cameras_, segment.camera); });
    hold_the_oldest();
    for (RunPart& part : parts_)
      part.keep_segments([&](StoredSegment& segment) { return copy(part, segment); });
    for (const auto& [camera, files] : files_of_camera_) sync_folder(folder_ / camera);
    write_excerpt_index(folder_, parts_, cameras_, "clip", true);
    sync_folder(folder_);
    return faults_;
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

  /// Makes `segment` what was written. False if that is nothing.
  bool copy(const RunPart& part, StoredSegment& segment) {
    FileSelection source = {.path = part.folder / segment.file, .is_segment = true};
    if (auto held = held_.extract(source.path)) source.held = std::move(held.mapped());
    if (!source.held) source.held = hold_file(source.path);
    if (!source.held) {
      faults_.push_back(errno == ENOENT ? loss_of_segment(part, segment)
                                        : fmt::format("cannot read {}: {}", source.name(), errno_text()));
      return false;
    }
    const std::string file = fmt::format("{}/{:06}.mkv", segment.camera, files_of_camera_[segment.camera]++);
    if (!needs_cut(segment, part.span)) {
      copy_whole(source, folder_ / file);
      segment.file = file;
      return true;
    }
    const SegmentCut cut = cut_segment(segment, part.span, source, folder_, file);
    if (!cut.fault.empty()) faults_.push_back(cut.fault);
    if (cut.segment) segment = *cut.segment;
    return cut.segment.has_value();
  }

  void copy_whole(const FileSelection& source, const fs::path& target) {
    File copy(target, File::Mode::replace);
    const std::int64_t bytes = append_rest_of(*source.held, 0, copy);
    copy.sync();
    copy.close();
    const std::string damage =
        bytes == 0 || is_cut_short(target) ? "it is cut short" : find_broken_framing(target);
    if (!damage.empty()) faults_.push_back(fmt::format("{} is damaged: {}", source.name(), damage));
  }

  std::vector<RunPart> parts_;
  std::vector<std::string> cameras_;
  fs::path folder_;
  std::map<fs::path, std::shared_ptr<const Descriptor>> held_;
  std::map<std::string, int> files_of_camera_;
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<std::string> write_clip(const Excerpt& excerpt, const std::vector<std::string>& cameras,
                                    const fs::path& folder) {
  return ClipWriter(excerpt.parts, cameras, folder).write();
}

}  // namespace camlane::stages
