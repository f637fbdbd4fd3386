#include "pipeline/metrics/report.hpp"

#include <spdlog/fmt/fmt.h>

#include "pipeline/base/json.hpp"

namespace camlane::pipeline {
namespace {

Json json_of(const Percentiles& times) {
  return {{"p50", times.p50}, {"p99", times.p99}, {"max", times.max}};
}

Json json_of(const CameraReport& camera) {
  Json json = {{"name", camera.name},
               {"state", name_of(camera.state)},
               {"decoder", camera.decoder},
               {"width", camera.size.width},
               {"height", camera.size.height},
               {"frames_received", camera.frames_received},
               {"in_flight", camera.in_flight},
               {"frames_in", camera.frames_in},
               {"frames_out", camera.frames_out},
               {"dropped", camera.dropped},
               {"reconnects", camera.reconnects},
               {"fps", camera.fps},
               {"latency_ms", json_of(camera.latency_ms)}};
  if (!camera.error.empty()) json["error"] = camera.error;
  return json;
}

Json json_of(const StageReport& stage) {
  Json json = {{"name", stage.name},
               {"type", stage.type},
               {"kind", name_of(stage.id.kind)},
               {"stream", stage.stream ? Json(*stage.stream) : Json()},
               {"from", stage.from},
               {"frames", stage.frames},
               {"fps", stage.fps},
               {"busy", stage.busy},
               {"time_ms", json_of(stage.time_ms)},
               {"wait_ms", json_of(stage.wait_ms)},
               {"dropped", stage.dropped}};
  if (stage.skew_ms) json["skew_ms"] = json_of(*stage.skew_ms);
  return json;
}

Json json_of(const OutputReport& output) {
  Json json = {{"name", output.name},
               {"uri", output.uri},
               {"frames", output.frames},
               {"dropped", output.dropped},
               {"end_to_end_ms", json_of(output.end_to_end_ms)}};
  if (!output.error.empty()) json["error"] = output.error;
  return json;
}

Json json_of(const RecordingReport& recording) {
  return {{"name", recording.name}, {"frames", recording.frames}, {"dropped", recording.dropped}};
}

template <class Row>
Json json_of(const std::vector<Row>& rows) {
  Json list = Json::array();
  for (const Row& row : rows) list.push_back(json_of(row));
  return list;
}

std::string cell(double milliseconds) {
  return fmt::format("{:.{}f}", milliseconds, milliseconds < 10 ? 3 : 1);
}

std::string cell(const Drops& drops) {
  std::vector<std::string> reasons;
  for (const auto& [reason, count] : drops) reasons.push_back(fmt::format("{} {}", count, reason));
  return drops.empty() ? "0" : join(reasons);
}

}  // namespace

std::int64_t total_of(const Drops& drops) {
  std::int64_t total = 0;
  for (const auto& [reason, count] : drops) total += count;
  return total;
}

std::string_view name_of(CameraState state) {
  constexpr std::array<std::string_view, 5> kNames = {"connecting", "live", "lost", "ended", "failed"};
  return kNames.at(static_cast<std::size_t>(state));
}

Json json_of(const Report& report) {
  return {{"version", kReportVersion},
          {"backend", report.backend},
          {"device", report.device},
          {"startup_s", report.startup_s},
          {"wall_s", report.wall_s},
          {"cpu_s", report.cpu_s},
          {"peak_rss_mb", report.peak_rss_mb},
          {"gpu_memory_mb", report.gpu_memory_mb},
          {"host_memory_mb", report.host_memory_mb},
          {"fps", report.fps},
          {"bottleneck", report.bottleneck},
          {"cameras", json_of(report.cameras)},
          {"stages", json_of(report.stages)},
          {"outputs", json_of(report.outputs)},
          {"recordings", json_of(report.recordings)},
          {"failing", report.failing},
          {"errors", report.errors}};
}

std::string to_json(const Report& report, int indent) { return to_text(json_of(report), indent); }

std::string to_tables(const Report& report) {
  std::vector<std::vector<std::string>> stages = {
      {"stage", "stream", "frames", "fps", "busy", "time p50", "p99 ms", "wait p50", "p99 ms", "dropped"}};
  std::string skews;
  for (const StageReport& stage : report.stages) {
    stages.push_back(
        {stage.name, stage.stream ? std::to_string(*stage.stream) : "-", std::to_string(stage.frames),
         fmt::format("{:.1f}", stage.fps), fmt::format("{:.1f}%", 100 * stage.busy), cell(stage.time_ms.p50),
         cell(stage.time_ms.p99), cell(stage.wait_ms.p50), cell(stage.wait_ms.p99), cell(stage.dropped)});
    if (stage.skew_ms)
      skews += fmt::format("  {} skew: p50 {} ms, p99 {} ms\n", stage.name, cell(stage.skew_ms->p50),
                           cell(stage.skew_ms->p99));
  }
  std::vector<std::vector<std::string>> cameras = {
      {"camera", "state", "size", "in", "out", "fps", "latency p50", "p99 ms", "dropped"}};
  for (const CameraReport& camera : report.cameras) {
    cameras.push_back({camera.name, std::string(name_of(camera.state)), kernels::to_string(camera.size),
                       std::to_string(camera.frames_in), std::to_string(camera.frames_out),
                       fmt::format("{:.1f}", camera.fps), cell(camera.latency_ms.p50),
                       cell(camera.latency_ms.p99), cell(camera.dropped)});
  }
  std::string tables = format_table(stages) + skews + format_table(cameras, 2);
  for (const RecordingReport& recording : report.recordings) {
    if (!recording.dropped.empty())
      tables += fmt::format("  the recording of {} has {} frames, and left out {}\n", recording.name,
                            recording.frames, cell(recording.dropped));
  }
  tables.pop_back();
  return tables;
}

}  // namespace camlane::pipeline
