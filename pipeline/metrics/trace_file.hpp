#pragma once

#include "pipeline/base/background_writer.hpp"
#include "pipeline/files/file.hpp"
#include "pipeline/metrics/meters.hpp"

namespace camlane::pipeline {

/// Writes spans as Chrome trace JSON, a block at a time, so that memory stays flat however long the run.
class TraceFile {
 public:
  /// `may_wait` says whether a file that is slow or stalled may hold up the run just now. If not, spans are
  /// left out.
  TraceFile(const fs::path& path, std::function<bool()> may_wait);

  /// Any thread may call it. A failure to write is kept for `finish`.
  void add(const Span& span);
  /// Throws if any span is missing.
  void finish();

 private:
  std::function<bool()> may_wait_;
  fs::path path_;
  BackgroundWriter writer_;
  std::mutex mutex_;
  std::string pending_;
  std::int64_t pending_spans_ = 0;
  /// The events that name the tracks.
  std::string track_names_;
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
