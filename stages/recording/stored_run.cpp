#include "stages/recording/stored_run.hpp"

#include <fstream>

#include "media/files/matroska_tail.hpp"
#include "pipeline/files/file.hpp"

namespace camlane::stages {
namespace {

/// `segments` are one camera's, in order.
void note_outage(const RecordingIndex::Outage& outage, const std::vector<StoredSegment*>& segments) {
  const auto later =
      std::partition_point(segments.begin(), segments.end(),
                           [&](const StoredSegment* segment) { return segment->start <= outage.start; });
  if (later == segments.begin()) return;
  StoredSegment& segment = *later[-1];
  segment.end = outage.start + segment.period();
  segment.gap = outage.reason;
  segment.may_be_torn |= outage.reason == GapReason::write_failed;
}

}  // namespace

StoredRun::StoredRun(fs::path run_folder, RecordingIndex whole_index)
    : folder(std::move(run_folder)),
      index(std::move(whole_index)),
      clock(RunClock::corrected(index.started_utc, index.clock_steps)) {
  segments.reserve(index.segments.size());
  std::map<std::string, std::vector<StoredSegment*>> by_camera;
  for (RecordingIndex::Segment& segment : std::exchange(index.segments, {})) {
    segments.push_back({std::move(segment)});
    by_camera[segments.back().camera].push_back(&segments.back());
  }
  for (const RecordingIndex::Outage& outage : index.outages) {
    if (by_camera.contains(outage.camera)) note_outage(outage, by_camera[outage.camera]);
  }
  for (const auto& [camera, own] : by_camera) {
    for (std::size_t i = 1; i < own.size(); ++i) {
      if (own[i - 1]->gap) continue;
      own[i - 1]->end = std::max(own[i]->start, own[i - 1]->start + 1);
      own[i]->follows_on = true;
    }
    own.back()->gap = own.back()->gap.value_or(GapReason::stop);
    own.back()->may_be_torn |= index.end == 0;
  }
}

Nanos StoredRun::end_of(const StoredSegment& segment) const {
  if (segment.has_known_end()) return segment.end;
  std::optional<Nanos> last;
  if (std::error_code error; fs::is_regular_file(folder / segment.file, error)) {
    std::ifstream file(folder / segment.file, std::ios::binary);
    last = last_frame_time_in_matroska(file);
  }
  if (!last) return std::max(index.end, segment.start + segment.period());
  return segment.start + *last + segment.period();
}

bool StoredRun::is_open() const { return index.end == 0 && is_being_written(folder / kIndexName); }

std::vector<StoredRun> read_runs(const fs::path& folder) {
  const std::vector<fs::path> found = find_runs(folder);
  std::vector<StoredRun> runs;
  runs.reserve(found.size());
  for (const fs::path& run : found) {
    try {
      runs.emplace_back(run, read_index(run));
    } catch (const Refusal& refusal) {
      if (run == folder) throw;
      // max_gb may have taken it just now.
      if (std::error_code error; !fs::exists(run / kIndexName, error)) continue;
      log::warn("{}; that run is left out", refusal.what());
      if (!runs.empty()) runs.back().unreadable_next = run;
    }
  }
  return runs;
}

std::vector<fs::path> files_of(const std::vector<StoredRun>& runs) {
  std::vector<fs::path> files;
  for (const StoredRun& run : runs) {
    files.push_back(run.folder / kIndexName);
    for (const StoredSegment& segment : run.segments) files.push_back(run.folder / segment.file);
  }
  return files;
}

std::vector<std::string> cameras_of(const std::vector<StoredRun>& runs) {
  std::vector<std::string> cameras;
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    for (const std::string& camera : run->index.cameras) {
      if (!contains(cameras, camera)) cameras.push_back(camera);
    }
  }
  return cameras;
}

}  // namespace camlane::stages
