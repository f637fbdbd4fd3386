#pragma once

#include "stages/rig/rig.hpp"

namespace camlane::stages {

/// What covers the footprint, which no camera sees: opaque RGBA of this size.
cv::Mat draw_vehicle(const Vehicle& vehicle, cv::Size size);

}  // namespace camlane::stages
