#pragma once

#include <variant>

#include "stages/rig/bowl_map.hpp"
#include "stages/rig/ground_map.hpp"

namespace camlane::stages {

struct SurroundParams {
  fs::path rig;
  int width = 1200;
  int height = 1600;
  double meters_per_pixel = 0.01;
  bool balance = true;
  /// The normal of the side that a named view looks out from; zero for the top view.
  cv::Point2d outward;
};

using SurroundView = std::variant<GroundView, BowlView>;

/// From a surround stage's parameters. Refuses a view that cannot be.
SurroundView view_of(const Params& params, const Vehicle& vehicle);

}  // namespace camlane::stages
