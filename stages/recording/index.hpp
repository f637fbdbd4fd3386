#pragma once

#include "stages/recording/run_clock.hpp"

// A recording's index: JSON lines, only ever appended to. docs/recording.md has the format.
namespace camlane::stages {

inline constexpr const char* kIndexName = "index.jsonl";
inline constexpr int kRecordingVersion = 1;

/// Inside its recording. A camera's are numbered from 0.
inline std::string segment_file(const std::string& camera, int number) {
  return fmt::format("{}/{:06}.mkv", camera, number);
}

/// Why a camera's recording stops for a while.
enum class GapReason {
  /// The camera gave no frames.
  camera,
  queue_full,
  /// The segment before it may be torn.
  write_failed,
  /// That segment was deleted or could not be synced.
  file_lost,
  /// The run ended, or a reload took the camera out of it.
  stop
};
const char* reason_name(GapReason reason);

/// Times count from the start of the run.
struct RecordingIndex {
  struct Segment {
    std::string camera = {};
    std::string file = {};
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

  /// A camera gave no frames for a while and then went on, with no new segment needed.
  struct Stall {
    std::string camera;
    /// Of the frames before it and after it.
    Nanos start = 0;
    Nanos until = 0;
  };

  Nanos started_utc = 0;
  /// Also those that joined later.
  std::vector<std::string> cameras;
  /// "clip" or "incident" if it was cut out of other recordings, and empty for a run.
  std::string kind = {};
  std::vector<Segment> segments = {};
  std::vector<Outage> outages = {};
  std::vector<Stall> stalls = {};
  std::vector<ClockStep> clock_steps = {};
  /// 0 if the recorder was killed.
  Nanos end = 0;

  /// Without the segments that were over by that time, except each camera's last one or two.
  [[nodiscard]] RecordingIndex since(Nanos time) const;
};

std::string header_line(Nanos started_utc, const std::vector<std::string>& cameras,
                        const std::string& kind = "");
std::string line_of(const RecordingIndex::Segment& segment);
std::string line_of(const RecordingIndex::Outage& outage);
std::string line_of(const RecordingIndex::Stall& stall);
std::string line_of(const ClockStep& step);
/// For a camera that the header does not list.
std::string camera_line(const std::string& camera, Nanos time);
std::string end_line(Nanos end);

/// Passes over torn lines. `name` is for errors.
RecordingIndex parse_index(std::istream& lines, const std::string& name);
RecordingIndex read_index(const fs::path& folder);

/// `folder` if it is one recording, or else the runs in it, oldest first. Clips and incidents that lie among
/// runs are not listed.
std::vector<fs::path> find_runs(const fs::path& folder);

}  // namespace camlane::stages
