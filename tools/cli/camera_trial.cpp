#include "tools/cli/camera_trial.hpp"

#include "tools/cli/signals.hpp"

namespace camlane::tools {

Config config_of_camera(const Config& whole, const CameraConfig& camera) {
  Config config = whole;
  config.cameras = {camera};
  config.stages.clear();
  config.outputs.clear();
  config.sections = Params();
  return config;
}

CameraReport try_camera(const Config& config, const std::shared_ptr<Device>& device, RunOptions limits) {
  limits.log_tables = false;
  try {
    stages::BuiltInFactory factory;
    Pipeline pipeline(config, device, factory, limits);
    const StopOnSignal stop(pipeline);
    pipeline.plan();
    pipeline.start();
    pipeline.wait();
    const Report report = pipeline.report();
    CameraReport row = report.cameras[0];
    if (row.error.empty() && !report.errors.empty()) row.error = report.errors[0];
    if (row.error.empty() && row.frames_in == 0) row.error = "it gave no frame";
    return row;
  } catch (const std::exception& error) {
    CameraReport row;
    row.error = error.what();
    return row;
  }
}

}  // namespace camlane::tools
