#pragma once

#include "kernels/guides/guides.hpp"
#include "stages/rig/bowl_map.hpp"
#include "stages/rig/ground_map.hpp"

// The place on the ground that each pixel of a picture shows, laid out for `kernels::draw_guides`.
namespace camlane::stages {

using GroundPlaces = std::vector<kernels::Place>;

/// Of a camera's own picture, through its lens.
GroundPlaces ground_places(const Vehicle& vehicle, const RigCamera& camera, Size size);
GroundPlaces ground_places(const Rig& rig, const GroundView& view);
GroundPlaces ground_places(const Rig& rig, const BowlView& view);

}  // namespace camlane::stages
