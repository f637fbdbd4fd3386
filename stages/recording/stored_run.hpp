#pragma once

#include "stages/recording/index.hpp"

namespace camlane::stages {

/// A segment, with what the rest of its index says of it.
struct StoredSegment : RecordingIndex::Segment {
  /// Where the next one starts, or before a gap a period after its last frame. `kLongestRun` until that is
  /// known.
  Nanos end = kLongestRun;
  /// Its stream goes on from the camera's segment before.
  bool follows_on = false;
  /// Why none follows on from it.
  std::optional<GapReason> gap = {};
  /// It is being written, or its recorder was killed or met a full disk.
  bool may_be_torn = false;
  /// Its file was not there when an excerpt took it.
  bool is_missing = false;

  [[nodiscard]] TimeSpan times() const { return {start, end}; }
  [[nodiscard]] Nanos period() const { return from_seconds(1 / fps); }
  [[nodiscard]] bool has_known_end() const { return end < kLongestRun; }
};

/// One run's recording, or a clip or an incident. Times count from its start.
struct StoredRun {
  StoredRun(fs::path run_folder, RecordingIndex whole_index);

  /// Looks at the file's last frames if the index does not say.
  [[nodiscard]] Nanos end_of(const StoredSegment& segment) const;
  /// Whether a recorder is at work on it.
  [[nodiscard]] bool is_open() const;

  fs::path folder;
  /// Its segments have moved to `segments`.
  RecordingIndex index;
  RunClock clock;
  std::vector<StoredSegment> segments;
  /// The next run in its folder, if that could not be read.
  fs::path unreadable_next;
};

/// One recording, or all the runs in a folder, oldest first. There, one that cannot be read is left
/// out with a warning.
std::vector<StoredRun> read_runs(const fs::path& folder);

/// Their indexes and segments.
std::vector<fs::path> files_of(const std::vector<StoredRun>& runs);

/// Of all the runs, those of the newest first.
std::vector<std::string> cameras_of(const std::vector<StoredRun>& runs);

}  // namespace camlane::stages
