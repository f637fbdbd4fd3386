#pragma once

#include "stages/rig/sight.hpp"

namespace camlane::stages {

/// The samples that balance the cameras, spread evenly over each pair's seam. They are from the ground all
/// around, whatever a view shows of it, so that every view has the same colours.
std::vector<kernels::OverlapPatch> overlap_patches(const Vehicle& vehicle, const RigSight& sight);

}  // namespace camlane::stages
