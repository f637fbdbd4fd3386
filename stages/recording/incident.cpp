#include "stages/recording/incident.hpp"

#include "pipeline/base/thread.hpp"
#include "stages/recording/excerpt_files.hpp"

namespace camlane::stages {

Incident::Incident(Settings settings) : settings_(std::move(settings)) {
  constexpr Nanos kLongestWait = 2 * kSecond;
  collect();
  thread_ = start_thread([this] { serve(); });
  secured_.wait_for(kLongestWait);
}

Incident::~Incident() {
  ending_.raise();
  thread_.join();
}

void Incident::serve() {
  constexpr Nanos kFollowEvery = 50 * kMillisecond;
  block_write_signals();
  try {
    follow();
    secured_.raise();
    Nanos next_sync = 0;
    for (bool is_last = false; !is_last;) {
      if (now() >= next_sync) {
        sync();
        next_sync = now() + kSecond;
      }
      is_last = ending_.wait_for(kFollowEvery) || settings_.is_recorded();
      collect();
      follow();
    }
    sync();
    cut_to_the_span();
  } catch (const std::exception& error) {
    settings_.on_failure(fmt::format("{} is not complete: {}", settings_.folder.string(), error.what()));
  }
  kept_.clear();
  secured_.raise();
  finished_.raise();
}

void Incident::collect() {
  const std::uint64_t revision = settings_.revision();
  if (std::exchange(listed_, revision) == revision) return;
  const StoredRun run = settings_.run();
  cameras_ = run.index.cameras;
  parts_ = settings_.earlier;
  parts_.push_back(part_of(run, settings_.span));
  for (RunPart& part : parts_)
    part.keep_segments([&](StoredSegment& segment) { return keep(part, segment); });
  write_index(false);
}

bool Incident::keep(const RunPart& part, StoredSegment& segment) {
  const fs::path source = part.folder / segment.file;
  const auto [found, is_new] = kept_.try_emplace(source.string());
  Kept& kept = found->second;
  if (is_new) {
    int& files = files_of_camera_[segment.camera];
    kept.file = segment_file(segment.camera, files);
    kept.mirror = SegmentMirror::make(source, settings_.folder / kept.file);
    if (kept.mirror) {
      ++files;
    } else if (!part.is_lead_in(segment)) {
      log::warn("incident {}: {}", settings_.folder.string(), loss_of_segment(part, segment));
    }
  }
  if (!contains(cameras_, segment.camera)) cameras_.push_back(segment.camera);
  segment.file = kept.file;
  return kept.mirror != nullptr;
}

void Incident::follow() {
  for (const auto& [source, kept] : kept_) {
    if (kept.mirror) kept.mirror->follow();
  }
}

void Incident::sync() {
  for (const auto& [source, kept] : kept_) {
    if (kept.mirror) kept.mirror->sync();
  }
  for (const auto& [camera, files] : files_of_camera_) sync_folder(settings_.folder / camera);
  File(settings_.folder / kIndexName, File::Mode::append).sync();
  sync_folder(settings_.folder);
  sync_folder(settings_.folder.parent_path());
  sync_folder(settings_.folder.parent_path().parent_path());
}

void Incident::cut_to_the_span() {
  const fs::path& folder = settings_.folder;
  // The cuts get new names, so that the index goes over to them in one step.
  std::vector<fs::path> replaced;
  for (RunPart& part : parts_) {
    part.keep_segments([&](StoredSegment& segment) {
      if (!needs_cut(segment, part.span)) return true;
      const FileSelection whole = {.path = folder / segment.file, .fps = segment.fps, .is_segment = true};
      const std::string file = fs::path(segment.file).replace_extension().string() + "-cut.mkv";
      const SegmentCut cut = cut_segment(segment, part.span, whole, folder, file);
      if (!cut.fault.empty()) settings_.on_failure(cut.fault);
      if (!cut.segment) {
        // It may read better another time, so it stays whole.
        if (!segment.has_known_end()) segment.end = part.span.to;
        return !cut.fault.empty();
      }
      if (cut.fault.empty()) replaced.push_back(whole.path);
      segment = *cut.segment;
      return true;
    });
  }
  {
    const std::lock_guard lock(index_mutex_);
    parts_.back().clock = settings_.run().clock;
    write_index(true);
    is_cut_ = true;
  }
  sync_folder(folder);
  for (const fs::path& whole : replaced) {
    std::error_code ignored;
    fs::remove(whole, ignored);
  }

  const Excerpt excerpt = {parts(), {}};
  const std::optional<TimeSpan> utc = excerpt.utc_of(cameras_);
  if (!utc) fail("no camera has any video in its span");
  for (const std::string& camera : cameras_) {
    if (!excerpt.utc_of({camera}))
      log::warn("incident {}: camera \"{}\" has no video in it", folder.string(), camera);
  }
  log::info("incident {} is saved: {}", folder.string(), utc_text(*utc));
}

std::vector<RunPart> Incident::parts() {
  const std::lock_guard lock(index_mutex_);
  return parts_;
}

void Incident::correct_times() {
  const std::lock_guard lock(index_mutex_);
  // Until then it follows the clock by itself. Afterwards, it is the user's to move away.
  if (std::error_code error; !is_cut_ || !fs::exists(settings_.folder / kIndexName, error)) return;
  parts_.back().clock = settings_.run().clock;
  try {
    write_index(true);
  } catch (const std::exception& error) {
    log::warn("incident {} keeps the times of the old clock: {}", settings_.folder.string(), error.what());
  }
}

void Incident::write_index(bool is_finished) {
  write_excerpt_index(settings_.folder, parts_, cameras_, "incident", is_finished);
}

}  // namespace camlane::stages
