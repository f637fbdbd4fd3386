#pragma once

#include "stages/recording/recording.hpp"

namespace camlane::stages {

/// Accounts for one camera's frames, in the index and in the report: each is recorded, or left out in a gap.
/// Any thread may use it.
class Track {
 public:
  Track(std::shared_ptr<Recording> recording, std::string camera);

  /// It goes on from where an earlier recorder of this camera has stopped. Nothing else may come before it.
  void start(Nanos epoch, bool is_live);
  /// With no segment open.
  void finish();

  /// Gives the path for the next segment, whose camera and file it fills in. It is listed once it holds data.
  fs::path begin_segment(RecordingIndex::Segment segment);

  /// A frame is on its way to a file.
  void add_pending() {
    ++pending_;
    ++numbered_;
  }
  /// That many of them have reached the open segment, the latest with this time.
  void add_written(std::int64_t frames, Nanos latest);
  /// One of them has not, since a segment can start only at a key frame.
  void add_passed_over();
  /// A frame that was never pending. It waits for no disk.
  void leave_out(GapReason reason) { meter_.drop(reason_name(reason)); }
  /// Keeps the later frames' numbers as they were live.
  void skip_numbers(std::int64_t frames) { skipped_ += frames; }

  /// After a failure, which the frames that are still pending have not survived.
  void drop_pending();
  /// With no segment open.
  void begin_gap(GapReason reason);

 private:
  /// Under the lock.
  void look_for_stall(std::int64_t frames, Nanos latest);

  std::shared_ptr<Recording> recording_;
  std::string camera_;
  /// It was made by a reload.
  bool joins_late_;
  RecordingMeter& meter_;
  std::atomic<std::int64_t> numbered_ = 0;
  std::atomic<std::int64_t> pending_ = 0;
  std::atomic<std::int64_t> skipped_ = 0;
  std::atomic<GapReason> gap_reason_ = GapReason::camera;

  std::mutex mutex_;
  int segments_ = 0;
  /// Its first segment starts no earlier than this, and all its times are moved by as much as that takes.
  std::optional<Nanos> earliest_start_;
  Nanos delay_ = 0;
  /// Between frames: as the segment states it, and as it last was.
  Nanos period_ = 0;
  Nanos last_interval_ = 0;
  std::optional<RecordingIndex::Segment> unlisted_;
  /// None in a gap.
  std::optional<Nanos> last_time_;
};

}  // namespace camlane::stages
