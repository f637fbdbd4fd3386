#pragma once

#include "stages/common.hpp"

// A recording's index: JSON lines, only ever appended to. docs/recording.md has the format.
namespace camlane::stages {

inline constexpr const char* kIndexName = "index.jsonl";
inline constexpr int kRecordingVersion = 1;

/// Why a camera's recording stops for a while.
enum class GapReason {
  /// The camera gave no frames.
  camera,
  queue_full,
  /// The segment before it may be torn.
  write_failed,
  /// That segment was deleted or could not be synced.
  file_lost
};
const char* reason_name(GapReason reason);

/// Times count from the start of the run.
struct RecordingIndex {
  struct Segment {
    std::string camera;
    std::string file;
    /// Of its first frame. The others' are in the file.
    Nanos start = 0;
    std::int64_t first_frame = 0;
    double fps = kDefaultFps;
    kernels::Orientation orientation = {};
    /// The picture without the padding that encoding it added; 0 if it came compressed.
    Size size = {};
    /// If it starts with an intra refresh, how many of its pictures are not whole without the segment before.
    int refresh_frames = 0;
  };

  struct Outage {
    std::string camera;
    /// Of the last frame before it. It lasts until the camera's next segment.
    Nanos start = 0;
    GapReason reason = GapReason::camera;
  };

  Nanos started_utc = 0;
  std::vector<std::string> cameras;
  std::vector<Segment> segments = {};
  std::vector<Outage> outages = {};
  /// 0 if the recorder was killed.
  Nanos end = 0;

  /// Whether the recorder was cut off in this segment by a failure, such as a full disk.
  [[nodiscard]] bool ends_in_failed_write(const Segment& segment) const;
};

std::string header_line(Nanos started_utc, const std::vector<std::string>& cameras);
std::string line_of(const RecordingIndex::Segment& segment);
std::string line_of(const RecordingIndex::Outage& outage);
std::string end_line(Nanos end);

/// Passes over torn lines. `name` is for errors.
RecordingIndex parse_index(std::istream& lines, const std::string& name);
RecordingIndex read_index(const fs::path& folder);

/// For `replay`: the folder that feeds each camera, from one recording or the newest in a folder of them.
/// Empty if `folder` is neither.
std::map<std::string, std::string> match_recording(const fs::path& folder,
                                                   const std::vector<std::string>& cameras);

}  // namespace camlane::stages
