#include "pipeline/metrics/trace_file.hpp"
#include "stages/recording/selection.hpp"
#include "stages/sources/camera_params.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/process.hpp"
#include "tools/cli/signals.hpp"

namespace camlane::tools {

namespace {

/// A live camera is planned for when it comes, but a size that it declares can be refused now.
void check_declared_sizes(const Config& config, const std::shared_ptr<Device>& device) {
  const auto declares_size = [](const CameraConfig& camera) {
    return camera.params.get<stages::ModeParams>().width && stages::is_real_camera(camera);
  };
  if (std::none_of(config.cameras.begin(), config.cameras.end(), declares_size)) return;
  stages::BuiltInFactory factory;
  Pipeline(config, device, factory, {.overwrite = true, .check_only = true}).plan();
}

/// A run that only lost frames has status 0, and at the level `warn` it has no summary either.
void warn_of_overload(const Report& report) {
  std::int64_t total = 0;
  const auto add = [&](const auto& rows) {
    for (const auto& row : rows)
      total += row.dropped.contains("queue_full") ? row.dropped.at("queue_full") : 0;
  };
  add(report.cameras);
  add(report.stages);
  add(report.outputs);
  if (total > 0)
    log::warn("the run has dropped {} frame{} as queue_full, since a stage or an output did not keep up",
              total, total > 1 ? "s" : "");
}

}  // namespace

int run_config(Config config, const RunFlags& flags, RunOptions options) {
  log::configure(log_settings_of(config, true));
  std::optional<TraceFile> trace;
  if (!flags.trace.empty()) options.on_span = [&](const Span& span) { trace->add(span); };
  options.frames = flags.frames;
  options.launched = flags.launched;
  options.overwrite = flags.config.overrides.overwrite;
  stages::BuiltInFactory factory;
  const std::shared_ptr<Device> device = open_device_for(config);
  check_declared_sizes(config, device);
  const bool plays_recordings = config.sections.has<stages::ReplayedRecordings>();
  Session session(std::move(config), device, factory, options);
  Pipeline& pipeline = session.pipeline();
  const StopOnSignal stop(pipeline);
  for (const std::string& path : {flags.report, flags.trace}) {
    if (!path.empty()) pipeline.files().claim_json(path);
  }
  pipeline.plan();
  if (!flags.trace.empty())
    trace.emplace(flags.trace, [live = pipeline.has_live_feed()] { return !live && !was_interrupted(); });
  session.start();
  const ControlBySignal control(session.control());
  pipeline.wait();

  try {
    if (trace) trace->finish();
  } catch (const std::exception& error) {
    pipeline.meters().report_failure(fmt::format("the trace is incomplete: {}", error.what()));
  }
  const std::vector<CameraReport> cameras = pipeline.report().cameras;
  if ((options.start > 0 || plays_recordings) && !was_interrupted() &&
      std::all_of(cameras.begin(), cameras.end(), [](const CameraReport& camera) {
        return camera.frames_in == 0 && camera.state == CameraState::ended;
      }))
    pipeline.meters().report_failure(options.start > 0 ? "no camera has a frame from --start on"
                                                       : "no camera has a frame in this span");
  const Report report = pipeline.report();
  log::write(log::Level::info,
             fmt::format("summary: {:.1f} fps over {:.2f} s, {:.2f} CPU cores, bottleneck: {}\n{}",
                         report.fps, report.wall_s, report.cpu_cores(), report.bottleneck, to_tables(report)),
             to_json(report));
  warn_of_overload(report);
  if (!flags.report.empty()) replace_file(flags.report, to_json(report, 2) + "\n");
  if (!report.errors.empty())
    log::error("finished with {} failure{}; the first: {}", report.errors.size(),
               report.errors.size() > 1 ? "s" : "", report.errors[0]);
  exit_if_stuck(pipeline);
  return report.errors.empty() ? 0 : 1;
}

int run_command(const RunFlags& flags) {
  watch_signals();
  RunOptions options = {.stops_at_camera_failure = flags.exit_if_camera_fails};
  if (flags.duration) options.wall_time = from_seconds(*flags.duration);
  return run_config(flags.config.load(), flags, options);
}

}  // namespace camlane::tools
