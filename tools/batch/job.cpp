#include "tools/batch/job.hpp"

#include "pipeline/files/file.hpp"
#include "tools/cli/process.hpp"
#include "tools/cli/signals.hpp"

namespace camlane::tools {
namespace {

/// The thread's log while it lives. Its lines go on to the batch's log under the input's name, and those of
/// the level info as debug, since many inputs' would drown the progress.
class InputLog {
 public:
  InputLog(const log::Settings& settings, const std::string& input)
      : log_(log::open(settings, std::bind_front(pass_on, input))), scope_(log_) {}
  ~InputLog() { log::close(*log_); }
  InputLog(const InputLog&) = delete;
  InputLog& operator=(const InputLog&) = delete;

 private:
  static void pass_on(const std::string& input, log::Level level, const std::string& message) {
    const log::Scope process_log(nullptr);
    log::write(level == log::Level::info ? log::Level::debug : level, input + ": " + message);
  }

  std::shared_ptr<log::Log> log_;
  log::Scope scope_;
};

std::int64_t frames_out_of(const Report& report) {
  std::int64_t frames = 0;
  for (const CameraReport& camera : report.cameras) frames += camera.frames_out;
  return frames;
}

void wait_and_count(Pipeline& pipeline, BatchProgress& progress) {
  constexpr Nanos kCountEvery = kSecond / 2;
  std::int64_t counted = 0;
  for (bool has_ended = false; !has_ended;) {
    has_ended = pipeline.wait_for(kCountEvery);
    const std::int64_t frames = frames_out_of(pipeline.report());
    progress.add_frames(frames - std::exchange(counted, frames));
  }
}

}  // namespace

std::optional<std::int64_t> replay_input(const BatchInput& input, const BatchConfig& config,
                                         const std::shared_ptr<Device>& device, const fs::path& folder,
                                         BatchProgress& progress) {
  const RunOptions options = {.replay = true, .log_tables = config.has_log_for_each_input()};
  Config own_config = config.for_input(input, folder);
  own_config.gpu = device->info().gpu.value_or(own_config.gpu);
  const InputLog own_log(log_settings_of(own_config, config.has_log_for_each_input()), input.shown);
  const fs::path report_path = folder / "report.json";

  stages::BuiltInFactory factory;
  Pipeline pipeline(std::move(own_config), device, factory, options);
  const StopOnSignal stop(pipeline);
  pipeline.files().claim_json(report_path);
  pipeline.plan();
  pipeline.start();
  wait_and_count(pipeline, progress);
  exit_if_stuck(pipeline);
  if (was_interrupted()) return {};

  const Report report = pipeline.report();
  if (!report.errors.empty()) throw std::runtime_error(report.errors.front());
  log::write(log::Level::info, "summary:\n" + to_tables(report), to_json(report));
  replace_file(report_path, to_json(report, 2) + "\n");
  return frames_out_of(report);
}

}  // namespace camlane::tools
