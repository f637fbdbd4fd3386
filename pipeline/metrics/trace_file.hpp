#pragma once

#include "pipeline/files/file.hpp"
#include "pipeline/metrics/meters.hpp"

namespace camlane::pipeline {

/// Writes spans as Chrome trace JSON, a block at a time, so that memory stays flat however long the run.
class TraceFile {
 public:
  explicit TraceFile(const fs::path& path);

  /// Any thread may call it. A failure to write is kept for `finish`.
  void add(const Span& span);
  void finish();

 private:
  std::mutex mutex_;
  File file_;
  std::string pending_;
  std::string failure_;
  Nanos origin_ = now();
  struct Track {
    int number;
    Nanos free_from;
  };
  /// A stream, or else a step and a feed.
  using TrackId = std::tuple<std::optional<int>, StepId, FeedId>;
  std::map<TrackId, Track> tracks_;
  std::map<std::string, std::string> quoted_;
};

}  // namespace camlane::pipeline
