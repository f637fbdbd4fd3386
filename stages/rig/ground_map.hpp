#pragma once

#include "stages/rig/rig.hpp"
#include "stages/rig/view_map.hpp"

namespace camlane::stages {

/// A bird's-eye picture, centred on the vehicle, forward up.
struct GroundView {
  Size size;
  double meters_per_pixel;

  [[nodiscard]] cv::Point2d ground_at(double x, double y) const {
    return {((size.height - 1) / 2.0 - y) * meters_per_pixel,
            ((size.width - 1) / 2.0 - x) * meters_per_pixel};
  }
};

ViewMap make_ground_map(const Rig& rig, const GroundView& view);

}  // namespace camlane::stages
