#pragma once

#include "stages/rig/bowl.hpp"
#include "stages/rig/view_map.hpp"

namespace camlane::stages {

/// The scene on a bowl, from a viewpoint.
struct BowlView {
  Perspective perspective;
  Bowl bowl;
};

ViewMap make_bowl_map(const Rig& rig, const BowlView& view);

}  // namespace camlane::stages
