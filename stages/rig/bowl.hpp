#pragma once

#include "stages/rig/perspective.hpp"

namespace camlane::stages {

/// The surface that the scene is drawn on: a flat floor around the vehicle, from which a wall curves up as a
/// parabola, as far outward as it is high.
struct Bowl {
  double floor_m = 3;
  double height_m = 2;

  /// Where a ray meets its inside. From outside, the near wall is looked through.
  [[nodiscard]] std::optional<cv::Vec3d> hit(const Ray& ray, const Vehicle& vehicle) const;
};

}  // namespace camlane::stages
