#include "tools/profile/verdict.hpp"

namespace camlane::tools {
namespace {

double rate_of(const CameraReport& camera) {
  return camera.nominal_fps > 0 ? camera.nominal_fps : kDefaultFps;
}

double mean_rate(const Report& report) {
  double sum = 0;
  for (const CameraReport& camera : report.cameras) sum += rate_of(camera);
  return sum / static_cast<double>(report.cameras.size());
}

double headroom_of(const CameraReport& camera) { return camera.fps / rate_of(camera); }

const CameraReport& slowest_camera(const Report& report) {
  return *std::min_element(report.cameras.begin(), report.cameras.end(),
                           [](const auto& a, const auto& b) { return headroom_of(a) < headroom_of(b); });
}

/// By the slowest, since cameras that differ do not trade frames one for one.
int cameras_held_in(const Report& report) {
  return static_cast<int>(static_cast<double>(report.cameras.size()) * headroom_of(slowest_camera(report)));
}

int cameras_held(const Verdict& verdict) {
  const int cameras =
      std::max(cameras_held_in(verdict.overlapped), verdict.crowded ? cameras_held_in(*verdict.crowded) : 0);
  return cameras - cameras % verdict.cameras_in_rig;
}

std::string capacity_line(const Verdict& verdict) {
  const int cameras = cameras_held(verdict);
  const double rate = mean_rate(verdict.overlapped);
  if (verdict.cameras_in_rig == 1)
    return fmt::format("capacity: {} such cameras would hold {:.4g} fps; --cameras N tries a number\n",
                       cameras, rate);
  const int rigs = cameras / verdict.cameras_in_rig;
  return fmt::format("capacity: {} such rig{} of {} cameras would hold {:.4g} fps; --cameras {} tries {}\n",
                     rigs, rigs == 1 ? "" : "s", verdict.cameras_in_rig, rate,
                     std::max(cameras, verdict.cameras_in_rig), rigs > 0 ? "that" : "one");
}

/// Of one kind of step, or of all.
double bytes_per_s(const Report& report, std::optional<StepKind> kind) {
  double sum = 0;
  for (const StageReport& stage : report.stages) {
    if (!kind || stage.id.kind == kind) sum += stage.bytes_per_s;
  }
  return sum;
}

std::vector<std::string> software_decoded(const Report& report) {
  std::vector<std::string> cameras;
  for (const CameraReport& camera : report.cameras) {
    if (!camera.decoder.starts_with("nv") && !contains({"none", "opencv"}, camera.decoder))
      cameras.push_back(fmt::format("{} ({})", camera.name, camera.decoder));
  }
  return cameras;
}

std::string advice_for(const Report& report) {
  const StageReport* stage = row_named(report.stages, report.bottleneck);
  const bool on_gpu = report.backend == "cuda";
  if (stage->busy < 0.5)
    return "no stage is busy half the time, so the host's cost per frame is the limit; use fewer stages, or "
           "add cameras to share the waits";
  if (stage->id.kind == StepKind::decode) {
    return on_gpu && software_decoded(report).empty()
               ? "lower the cameras' size or bitrate"
               : "lower the cameras' size or bitrate, or get a hardware decoder working (`camlane doctor`)";
  }
  if (stage->id.kind == StepKind::upload)
    return "the link is full; take NV12 in place of RGB, send compressed video, or lower the size";
  if (stage->id.kind == StepKind::download)
    return "the link is full; resize before the output, or keep the frames on the GPU (`download: false`, or "
           "the library)";
  if (stage->id.kind == StepKind::output)
    return "resize before it, take h264 over h265 and JPEG over PNG, or get a hardware encoder working "
           "(`camlane doctor`)";
  if (stage->type == "detect")
    return "the detector is the limit; raise its \"every\" or its \"batch\", lower its size, or use a "
           "lighter model";
  return fmt::format("{}resize before it{}", stage->type == "bilateral" ? "lower its diameter, or " : "",
                     on_gpu ? "" : ", or run on a GPU");
}

struct Load {
  std::string name;
  double used;
  double limit;
};

std::vector<Load> loads_of(const Report& report, const MachineLimits& limits) {
  std::vector<Load> loads = {{"upload", bytes_per_s(report, StepKind::upload), limits.upload},
                             {"download", bytes_per_s(report, StepKind::download), limits.download},
                             {"memory", bytes_per_s(report, std::nullopt), limits.memory}};
  std::erase_if(loads, [](const Load& load) { return load.limit == 0; });
  return loads;
}

}  // namespace

bool is_bound_by_hardware_decoders(const Report& report) {
  const auto is_hardware = [](const CameraReport& camera) { return camera.decoder.starts_with("nv"); };
  const auto is_busy_decoding = [](const StageReport& stage) {
    return stage.id.kind == StepKind::decode && stage.busy > 0.25;
  };
  return std::all_of(report.cameras.begin(), report.cameras.end(), is_hardware) &&
         std::any_of(report.stages.begin(), report.stages.end(), is_busy_decoding);
}

std::vector<std::string> cameras_too_slow(const Report& report) {
  std::vector<std::string> slow;
  for (const CameraReport& camera : report.cameras) {
    if (headroom_of(camera) < 1)
      slow.push_back(
          fmt::format("\"{}\" reaches {:.1f} of its {:.6g} fps", camera.name, camera.fps, rate_of(camera)));
  }
  return slow;
}

std::string Verdict::text() const {
  const Report& run = overlapped;
  std::string text = fmt::format("{} camera{} on {} ({})\n", run.cameras.size(),
                                 run.cameras.size() > 1 ? "s" : "", run.device, run.backend);
  for (const std::string& note : notes) text += note + "\n";
  text += fmt::format("\nthroughput: {:.1f} fps overlapped, {:.1f} fps serial ({:.2f}x)\n\n", run.fps,
                      serial.fps, serial.fps > 0 ? run.fps / serial.fps : 0);
  std::vector<std::vector<std::string>> rows = {{"stage", "time p50 ms", "busy", "fps", "highest fps"}};
  for (const StageReport& stage : run.stages) {
    rows.push_back({stage.name, fmt::format("{:.3f}", stage.time_ms.p50),
                    fmt::format("{:.1f}%", 100 * stage.busy), fmt::format("{:.1f}", stage.fps),
                    stage.busy > 0.0005 ? fmt::format("{:.0f}", stage.fps / stage.busy) : "-"});
  }
  text += format_table(rows) + "\n";
  text += hidden ? fmt::format(
                       "transfers: {:.0f}% of their time is hidden behind compute, {:.0f}% behind compute or "
                       "the opposite transfer\n",
                       100 * hidden->behind_kernels, 100 * hidden->behind_anything)
                 : "transfers: none, so none to hide\n";
  for (const auto& [name, used, limit] : loads_of(run, limits)) {
    text += fmt::format("{}{}: {:.1f} GB/s of a limit of {:.1f} GB/s ({:.0f}%)\n",
                        name == "memory" ? "" : "link, ", name, used / 1e9, limit / 1e9, 100 * used / limit);
  }
  text += fmt::format("CPU: {:.2f} of {} cores\n", run.cpu_cores(), kernels::usable_cores());
  if (const std::vector<std::string> soft = software_decoded(run); !soft.empty())
    text += "decoded in software: " + join(soft) + "\n";
  if (const std::string mode = power_mode(); !mode.empty())
    text += "power mode: " + mode + "; `sudo nvpmodel -m` changes it\n";
  text +=
      fmt::format("slowest camera: {} at {:.1f} fps\n", slowest_camera(run).name, slowest_camera(run).fps);
  const std::size_t slow = cameras_too_slow(run).size();
  text += slow == 0 ? "real time: yes, every camera holds its rate\n"
                    : fmt::format("real time: no, too slow for {} of {}\n", slow, run.cameras.size());
  text += fmt::format("\nbottleneck: {}: {}\n", run.bottleneck, advice_for(run));
  if (crowded) {
    text += fmt::format("with {} cameras, to keep all of the GPU's decoders busy: {:.1f} fps\n",
                        crowded->cameras.size(), crowded->fps);
  }
  return text + capacity_line(*this);
}

Json Verdict::json() const {
  Json report = Json::parse(to_json(overlapped));
  Json& profile = report["profile"] = {{"overlapped_fps", overlapped.fps},
                                       {"serial_fps", serial.fps},
                                       {"transfer_hidden", hidden ? Json(hidden->behind_kernels) : Json()},
                                       {"cpu_cores", overlapped.cpu_cores()},
                                       {"cameras_held", cameras_held(*this)},
                                       {"realtime", cameras_too_slow(overlapped).empty()},
                                       {"advice", advice_for(overlapped)},
                                       {"software_decoded", software_decoded(overlapped)},
                                       {"power_mode", power_mode()},
                                       {"notes", notes}};
  for (const auto& [name, used, limit] : loads_of(overlapped, limits))
    profile["limits"][name] = {{"used_gb_s", used / 1e9}, {"limit_gb_s", limit / 1e9}};
  return report;
}

}  // namespace camlane::tools
