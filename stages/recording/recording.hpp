#pragma once

#include <mutex>

#include "pipeline/files/file.hpp"
#include "pipeline/files/retention.hpp"
#include "stages/recording/index.hpp"

namespace camlane::stages {

struct RecordParams {
  fs::path dir;
  double segment_s = 60;
  std::optional<double> max_gb;
};
Section record_section();

/// One run's folder and index, which all its cameras share. Nothing is written before the first segment. Any
/// thread may use it, even after the run.
class Recording {
 public:
  explicit Recording(const RunContext& context);

  [[nodiscard]] int gpu() const { return gpu_; }
  [[nodiscard]] Nanos segment_length() const { return from_seconds(params_.segment_s); }
  [[nodiscard]] const std::shared_ptr<Retention>& retention() const { return retention_; }
  void report_failing(const std::string& part, const std::string& message) const {
    report_failing_(part, message);
  }

  void camera_started(Nanos epoch);
  void camera_finished();

  /// Enters the segment in the index, and returns its whole path.
  fs::path add(const RecordingIndex::Segment& segment);
  void add(const RecordingIndex::Outage& outage);
  void sync();

 private:
  void open_index();

  RecordParams params_;
  int gpu_;
  std::vector<std::string> cameras_;
  std::shared_ptr<FileClaims> files_;
  decltype(RunContext::report_failing) report_failing_;
  std::shared_ptr<Retention> retention_;
  std::mutex mutex_;
  std::shared_ptr<File> index_;
  fs::path folder_;
  Nanos epoch_ = 0;
  Nanos started_utc_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace camlane::stages
