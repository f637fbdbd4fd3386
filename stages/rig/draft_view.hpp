#pragma once

#include "stages/rig/rig.hpp"

namespace camlane::stages {

/// The rig's top view as a JPEG. Each camera has an RGBA still, or an empty one, whose ground is hatched.
std::string draw_draft_view(const Rig& rig, const std::vector<cv::Mat>& stills);

}  // namespace camlane::stages
