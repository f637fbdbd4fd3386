#pragma once

#include <mutex>

#include "media/gst/element_choice.hpp"
#include "pipeline/files/retention.hpp"
#include "stages/recording/incidents.hpp"
#include "stages/recording/index_writer.hpp"

namespace camlane::stages {

struct RecordParams {
  fs::path dir;
  double segment_s = 60;
  std::optional<double> max_gb;
  Preference encoder = Preference::automatic;
};
Section record_section();

/// One run's folder and index, which all its cameras share. Nothing is written before the first segment. Any
/// thread may use it, even after the run.
class Recording {
 public:
  explicit Recording(const RunContext& context);

  [[nodiscard]] int gpu() const { return gpu_; }
  [[nodiscard]] Preference encoder() const { return params_.encoder; }
  [[nodiscard]] Nanos segment_length() const { return from_seconds(params_.segment_s); }
  [[nodiscard]] const std::shared_ptr<Retention>& retention() const { return retention_; }
  [[nodiscard]] Meters& meters() const { return *meters_; }

  /// How far a camera's recording has come, over all the recorders that it has had.
  struct Progress {
    int segments = 0;
    std::int64_t frames = 0;
    /// Of the latest frame that was written.
    std::optional<Nanos> latest = {};
  };

  /// A camera may join at any time, and again after it has left. `epoch` is the run's.
  Progress join(const std::string& camera, Nanos epoch, bool is_live);
  void leave(const std::string& camera, int segments, std::int64_t frames);
  /// Before each segment. Returns the run's folder, which then has its index.
  fs::path open();

  // These report their own failures, and what could not be written is tried again at the next.
  void add(const RecordingIndex::Segment& segment);
  void add(const RecordingIndex::Outage& outage);
  void add(const RecordingIndex::Stall& stall);
  void note_written(const std::string& camera, Nanos latest);
  void sync();
  /// Once, after all recorders have finished: ends the index, and the incidents that are under way.
  void finish();

  /// Keeps the span around this moment in a new folder under `incidents/`, and returns that folder. The part
  /// that is still to come is added in the background. It logs and refuses what it cannot keep.
  fs::path save_incident(std::optional<double> before_s, std::optional<double> after_s);

 private:
  struct Member {
    Progress progress;
    bool is_live = true;
    bool has_left = false;
    /// It has a segment open.
    bool is_writing = false;
  };

  /// Under the lock, like the next three.
  void append(const std::string& line);
  void write_index(bool is_last);
  void watch_clock();
  /// How far the run has come. Files are recorded by their own times.
  [[nodiscard]] Nanos current_time() const;
  StoredRun run_since(Nanos time);
  bool has_recorded(Nanos time);

  RecordParams params_;
  int gpu_;
  std::shared_ptr<FileClaims> files_;
  std::shared_ptr<Meters> meters_;
  std::shared_ptr<Retention> retention_;
  std::shared_ptr<log::Log> log_ = log::current();

  std::mutex mutex_;
  std::optional<Nanos> epoch_;
  std::map<std::string, Member> members_;
  fs::path folder_;
  std::optional<IndexWriter> index_;
  /// While the index is open.
  std::optional<ClockWatch> clock_;
  /// As much of the index as an incident may need.
  RecordingIndex recent_;
  /// Rises with each change to it.
  std::atomic<std::uint64_t> revision_ = 0;
  std::size_t trim_recent_at_ = 0;
  bool is_finished_ = false;
  std::atomic<bool> clock_was_set_ = false;
  /// Last, since its threads use the rest.
  Incidents incidents_;
};

}  // namespace camlane::stages
