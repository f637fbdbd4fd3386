#include "api/web/prometheus.hpp"

#include "pipeline/base/json.hpp"

namespace camlane::api {
namespace {

std::string label(const char* name, std::string value) {
  // The round trip replaces what is not UTF-8.
  value = Json::parse(to_text(value)).get<std::string>();
  replace_all(value, "\\", "\\\\");
  replace_all(value, "\"", "\\\"");
  replace_all(value, "\n", "\\n");
  return fmt::format("{}=\"{}\"", name, value);
}

/// Keeps each metric's samples together, under one header.
class Exposition {
 public:
  template <class Number>
  void add(const std::string& name, const char* help, const std::string& labels, Number value) {
    std::string& family = families_[name];
    if (family.empty())
      family = fmt::format("# HELP camlane_{0} {1}\n# TYPE camlane_{0} {2}\n", name, help,
                           name.ends_with("_total") ? "counter" : "gauge");
    family += fmt::format("camlane_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }

  void add_times(const std::string& name, const char* help, const std::string& labels,
                 const Percentiles& times) {
    add(name + "_seconds", help, labels + ",stat=\"p50\"", times.p50 / 1000);
    add(name + "_seconds", help, labels + ",stat=\"p99\"", times.p99 / 1000);
  }

  void add_drops(const std::string& owner, const std::string& labels, Drops drops) {
    // A series that starts at 0 lets an alert see its first rise.
    drops.try_emplace("queue_full", 0);
    for (const auto& [reason, count] : drops)
      add(owner + "_dropped_frames_total", "Frames dropped, by reason.",
          labels + "," + label("reason", reason), count);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

}  // namespace

std::string prometheus_text(const Report& whole, const Report& recent) {
  Exposition out;
  out.add("info", "The version, backend and device.",
          join({label("version", CAMLANE_VERSION), label("backend", whole.backend),
                label("device", whole.device)},
               ","),
          1);
  out.add("cpu_seconds_total", "CPU time since the first frame.", "", whole.cpu_s);
  out.add("peak_memory_bytes", "The most resident memory so far.", "", whole.peak_rss_mb * 1024 * 1024);
  for (const CameraReport& camera : whole.cameras) {
    const std::string name = label("camera", camera.name);
    out.add("camera_up", "1 while the camera delivers.", name, camera.state == CameraState::live ? 1 : 0);
    out.add("camera_frames_received_total", "Frames that have come from the camera.", name,
            camera.frames_received);
    out.add("camera_frames_in_flight", "Frames queued or being worked on.", name, camera.in_flight);
    out.add("camera_frames_in_total", "Frames that have come out or been dropped.", name, camera.frames_in);
    out.add("camera_frames_out_total", "Frames handed to the outputs or to a join.", name, camera.frames_out);
    out.add("camera_reconnects_total", "Returns after an outage.", name, camera.reconnects);
    out.add_drops("camera", name, camera.dropped);
  }
  for (const CameraReport& camera : recent.cameras) {
    out.add("camera_fps", "Frames out each second.", label("camera", camera.name), camera.fps);
    out.add_times("camera_latency", "From a decoded frame's arrival to its result.",
                  label("camera", camera.name), camera.latency_ms);
  }
  for (const StageReport& stage : whole.stages)
    out.add("stage_frames_total", "Frames processed.", label("stage", stage.name), stage.frames);
  for (const StageReport& stage : recent.stages) {
    const std::string name = label("stage", stage.name);
    out.add("stage_fps", "Frames each second.", name, stage.fps);
    out.add("stage_busy_ratio", "The share of the time spent working.", name, stage.busy);
    out.add_times("stage_time", "One frame's work.", name, stage.time_ms);
    out.add_times("stage_wait", "A frame's wait before the stage.", name, stage.wait_ms);
  }
  for (const OutputReport& output : whole.outputs) {
    out.add("output_up", "0 while the output is failing.", label("output", output.name),
            output.error.empty() ? 1 : 0);
    out.add("output_frames_total", "Frames written.", label("output", output.name), output.frames);
    out.add_drops("output", label("output", output.name), output.dropped);
  }
  for (const RecordingReport& recording : whole.recordings) {
    const std::string name = label("camera", recording.name);
    out.add("recording_frames_total", "Frames recorded.", name, recording.frames);
    out.add_drops("recording", name, recording.dropped);
  }
  out.add("errors", "Different failures since the start, up to 100. Any makes the exit status 1.", "",
          whole.errors.size());
  return out.text();
}

}  // namespace camlane::api
