#pragma once

#include "kernels/surround/surround.hpp"
#include "stages/rig/rig.hpp"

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

/// The host's copy of a `kernels::SurroundMap`.
struct GroundMap {
  std::vector<kernels::Spot> first;
  std::vector<kernels::Spot> second;
  std::vector<std::uint8_t> blend;
  std::vector<kernels::OverlapPatch> patches;

  [[nodiscard]] kernels::SurroundMap view() const {
    return {first.data(), second.data(), blend.data(), patches.data(), static_cast<int>(patches.size())};
  }
};

GroundMap make_ground_map(const Rig& rig, const GroundView& view);

}  // namespace camlane::stages
