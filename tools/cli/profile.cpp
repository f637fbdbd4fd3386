#include "media/uri.hpp"
#include "pipeline/metrics/trace_file.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/process.hpp"
#include "tools/cli/signals.hpp"
#include "tools/profile/camera_count.hpp"
#include "tools/profile/stand_ins.hpp"
#include "tools/profile/verdict.hpp"

namespace camlane::tools {
namespace {

class Profiler {
 public:
  Profiler(Config config, std::shared_ptr<Device> device, const RunFlags& flags)
      : config_(std::move(config)), device_(std::move(device)), flags_(flags) {
    // The windows are read here, and not at the log's interval.
    config_.sections.edit<log::Settings>().table_interval_s = kSecondsInDay;
  }

  Report measure(StreamMode streams, Nanos time, SpanListener on_span = {},
                 const std::function<void()>& planned = {}) {
    config_.streams = streams;
    stages::BuiltInFactory factory;
    Session session(config_, device_, factory,
                    {.frames = flags_.frames,
                     .discard = true,
                     .log_tables = false,
                     .launched = flags_.launched,
                     .on_span = std::move(on_span)});
    Pipeline& pipeline = session.pipeline();
    const StopOnSignal stop(pipeline);
    for (const std::string& path : {flags_.report, flags_.trace}) {
      if (!path.empty()) pipeline.files().claim_json(path);
    }
    pipeline.plan();
    if (planned) planned();
    session.start();
    warm_up(pipeline, std::min(time / 2, kSecond));
    pipeline.read(Window::recent);
    // A run that ends by itself is taken whole.
    Report report = pipeline.read(pipeline.wait_for(time) ? Window::run : Window::recent);
    pipeline.request_stop();
    pipeline.wait();
    exit_if_stuck(pipeline);
    report.errors = pipeline.report().errors;
    return report;
  }

 private:
  /// Until queues and encoders have filled, and every camera has begun.
  static void warm_up(Pipeline& pipeline, Nanos at_least) {
    const auto has_begun = [](const CameraReport& camera) {
      return camera.frames_out >= 4 || camera.state != CameraState::live;
    };
    for (int round = 0; round < 10 && !pipeline.wait_for(at_least); ++round) {
      const Report report = pipeline.report();
      if (report.fps > 0 && std::all_of(report.cameras.begin(), report.cameras.end(), has_begun)) return;
    }
  }

  Config config_;
  std::shared_ptr<Device> device_;
  const RunFlags& flags_;
};

/// A stream keeps one of the GPU's decoders busy, and splitting it takes memory that a live camera would not
/// need. So the capacity is measured with enough cameras for all of them.
std::optional<Report> measure_crowded(Config config, const Report& measured,
                                      const std::shared_ptr<Device>& device, const RunFlags& flags,
                                      Nanos time) {
  // Two for each of the eight that the largest GPUs have.
  constexpr int kCameras = 16;
  // A Jetson has one decoder.
  if (measured.cameras.size() >= kCameras || device->info().integrated) return {};
  // Those that --cameras left out stay out.
  const int own = static_cast<int>(std::min(config.cameras.size(), measured.cameras.size()));
  try {
    std::vector<std::string> notes;
    set_camera_count(config, own, notes);
    set_camera_count(config, (kCameras + own - 1) / own * own, notes);
    Report report = Profiler(std::move(config), device, flags).measure(StreamMode::per_stage, time);
    if (report.errors.empty()) return report;
  } catch (const std::exception& error) {
    log::info("no run with more cameras: {}", error.what());
  }
  return {};
}

/// Empty if every camera holds its rate.
std::string why_not_realtime(const Verdict& verdict) {
  if (was_interrupted())
    return "--require-realtime: it was interrupted, so nothing is shown to hold its rate";
  const std::vector<std::string> slow = cameras_too_slow(verdict.overlapped);
  return slow.empty() ? "" : "--require-realtime: " + join(slow);
}

}  // namespace

int profile_command(RunFlags flags, const ProfileFlags& profile) {
  watch_signals();
  flags.config.overrides.for_replay = true;
  Config config = flags.config.load();
  log::configure(log_settings_of(config, false));
  const std::shared_ptr<Device> device = open_device_for(config);
  const StandIns stand_ins(config, device);
  Verdict verdict = {.notes = stand_ins.notes(), .cameras_in_rig = cameras_in_rig(config)};
  Config repeated = config;
  if (profile.cameras > 0) set_camera_count(repeated, profile.cameras, verdict.notes);
  for (const OutputConfig& output : config.outputs) {
    if (media::scheme_of(output.uri) != "gst" && lower(output.uri) != "display") continue;
    verdict.notes.push_back(
        fmt::format("output \"{}\" cannot run without writing to its place, so only its download is measured",
                    output.name));
  }

  Profiler profiler(std::move(repeated), device, flags);
  const Nanos time = from_seconds(flags.duration.value_or(3));
  verdict.overlapped = profiler.measure(StreamMode::per_stage, time);
  if (device->is_cuda() && is_bound_by_hardware_decoders(verdict.overlapped) && !was_interrupted())
    verdict.crowded = measure_crowded(config, verdict.overlapped, device, flags, time / 2);
  verdict.serial = profiler.measure(StreamMode::serial, time / 2);
  // Timing every frame slows the host, so the spans come from a run of their own.
  if (device->is_cuda() || !flags.trace.empty()) {
    Overlap overlap;
    std::optional<TraceFile> trace;
    const auto on_span = [&](const Span& span) {
      overlap.add(span);
      if (trace) trace->add(span);
    };
    profiler.measure(StreamMode::per_stage, std::min(time, kSecond / 2), on_span, [&] {
      if (!flags.trace.empty()) trace.emplace(flags.trace, [] { return !was_interrupted(); });
    });
    verdict.hidden = overlap.hidden();
    if (trace) trace->finish();
  }
  verdict.limits = measure_limits(*device);
  if (was_interrupted()) verdict.notes.emplace_back("it was interrupted, so these figures are incomplete");
  const std::string shortfall = profile.require_realtime ? why_not_realtime(verdict) : "";
  if (!shortfall.empty()) verdict.overlapped.errors.push_back(shortfall);
  print(verdict.text());
  if (!shortfall.empty()) log::error("{}", shortfall);
  if (!flags.report.empty()) replace_file(flags.report, to_text(verdict.json(), 2) + "\n");
  return verdict.overlapped.errors.empty() ? 0 : 1;
}

}  // namespace camlane::tools
