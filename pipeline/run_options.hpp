#pragma once

#include "pipeline/metrics/meters.hpp"

namespace camlane::pipeline {

struct RunOptions {
  /// For each camera.
  std::optional<std::int64_t> frames = {};
  std::optional<Nanos> wall_time = {};
  std::optional<Nanos> media_time = {};
  Nanos start = 0;
  /// Plays files at their own pace.
  bool realtime = false;
  bool overwrite = false;
  /// Outputs do their work but write nothing.
  bool discard = false;
  /// Refuses a live camera.
  bool replay = false;
  /// Only plans: live cameras are taken at their declared size, and no output is opened.
  bool check_only = false;
  /// Ends the run once a live camera has failed for good.
  bool stops_at_camera_failure = false;
  bool show_progress = false;
  bool log_tables = true;
  Nanos launched = now();
  SpanListener on_span = {};
};

}  // namespace camlane::pipeline
