#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// A config of this one camera, with no stages, outputs, recording or page.
Config config_of_camera(const Config& whole, const CameraConfig& camera);

/// Runs a one-camera config quietly within its limits. What goes wrong is in the row's `error`.
CameraReport try_camera(const Config& config, const std::shared_ptr<Device>& device, RunOptions limits);

}  // namespace camlane::tools
