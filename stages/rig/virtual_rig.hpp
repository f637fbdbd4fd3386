#pragma once

#include <functional>

#include "stages/rig/ground_map.hpp"

namespace camlane::stages {

// A car with four fisheye cameras in a generated car park. configs/virtual-rig/ describes it to `surround`.
// A phase from 0 to 1 drives it through one period of the ground.

inline constexpr Size kVirtualPictureSize = {960, 640};

const std::vector<std::string>& virtual_camera_names();
/// Paints one camera's RGB picture, with that camera's own exposure.
std::function<void(double phase, cv::Mat& rgb)> virtual_camera(const std::string& name, Size size);
/// As a perfect calibration would find it.
Rig virtual_rig();
/// The true picture from above, in RGB.
cv::Mat virtual_ground(double phase, const GroundView& view);

}  // namespace camlane::stages
