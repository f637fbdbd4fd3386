#pragma once

#include "stages/common.hpp"

namespace camlane::stages {

inline constexpr int kRigVersion = 1;

// The keys of a rig file.
ParamTable rig_params();
ParamTable vehicle_params();
ParamTable rig_camera_params();
ParamTable ground_point_params();

}  // namespace camlane::stages
