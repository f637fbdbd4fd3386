#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "pipeline/base/text.hpp"
#include "pipeline/ids.hpp"
#include "pipeline/metrics/histogram.hpp"
#include "pipeline/source.hpp"

namespace camlane::pipeline {

inline constexpr int kReportVersion = 1;

/// Counts by reason.
using Drops = std::map<std::string, std::int64_t>;
std::int64_t total_of(const Drops& drops);

struct CameraReport {
  std::string name;
  CameraState state = CameraState::connecting;
  std::string decoder = "none";
  std::string chain;
  Size size;
  /// Counted as they come.
  std::int64_t frames_received = 0;
  /// Queued or being worked on now.
  std::int64_t in_flight = 0;
  /// Those that have come out or been dropped.
  std::int64_t frames_in = 0;
  std::int64_t frames_out = 0;
  Drops dropped;
  int reconnects = 0;
  double fps = 0;
  /// The rate that the stream states.
  double nominal_fps = 0;
  Percentiles latency_ms;
  /// Since its last frame came out.
  double idle_s = 0;
  /// The shorter of the last two gaps between frames, since one alone may have been an outage.
  double period_s = 0;
  /// How late a paced file's last frame was. It waits where a live camera would drop frames.
  double late_s = 0;
  std::string error;
};

struct StageReport {
  StepId id;
  std::string name;
  std::string type;
  /// None for decoders and outputs, which run on threads.
  std::optional<int> stream;
  /// The rows that feed it.
  std::vector<std::string> from;
  std::int64_t frames = 0;
  double fps = 0;
  /// The share of the time that its stream, or its busiest thread, was working.
  double busy = 0;
  /// The same for frames that only a viewer needed, which no other figure counts.
  double busy_for_viewers = 0;
  /// Of pictures read and written; a transfer counts its bytes once.
  double bytes_per_s = 0;
  Percentiles time_ms;
  Percentiles wait_ms;
  Drops dropped;
  /// For a join: the time between the earliest and latest frames of a set.
  std::optional<Percentiles> skew_ms;
};

struct OutputReport {
  std::string name;
  std::string uri;
  std::int64_t frames = 0;
  Drops dropped;
  Percentiles end_to_end_ms;
  /// Why it is not working now, or what it has just lost.
  std::string error;
};

/// One camera's part of the recording.
struct RecordingReport {
  std::string name;
  std::int64_t frames = 0;
  Drops dropped;
};

/// Counts are since the start. Rates and times cover the whole run, or the last interval.
struct Report {
  std::string backend;
  std::string device;
  double startup_s = 0;
  double wall_s = 0;
  double cpu_s = 0;
  double peak_rss_mb = 0;
  double gpu_memory_mb = 0;
  double host_memory_mb = 0;
  double fps = 0;
  std::string bottleneck;
  std::vector<CameraReport> cameras;
  std::vector<StageReport> stages;
  std::vector<OutputReport> outputs;
  std::vector<RecordingReport> recordings;
  /// Everything that makes the exit status 1.
  std::vector<std::string> errors;
  /// Parts with no row of their own, such as a recorder, that are failing now or have just lost files.
  std::vector<std::string> failing;

  [[nodiscard]] double cpu_cores() const { return wall_s > 0 ? cpu_s / wall_s : 0; }
};

/// Null if there is none.
template <class Row>
const Row* row_named(const std::vector<Row>& rows, const std::string& name) {
  const auto found = std::find_if(rows.begin(), rows.end(), [&](const Row& row) { return row.name == name; });
  return found != rows.end() ? &*found : nullptr;
}

std::string_view name_of(CameraState state);
nlohmann::ordered_json json_of(const Report& report);
std::string to_json(const Report& report, int indent = -1);
std::string to_tables(const Report& report);

}  // namespace camlane::pipeline
