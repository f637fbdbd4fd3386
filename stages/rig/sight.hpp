#pragma once

#include "stages/rig/rig.hpp"
#include "stages/rig/view_map.hpp"

// Which of a rig's cameras see a place, and where in their pictures. The rig must outlive these.
namespace camlane::stages {

/// A camera's claim to a place.
struct Claim {
  double strength = 0;
  kernels::Spot spot = kernels::kNoSpot;
};

class CameraSight {
 public:
  CameraSight(const RigCamera& camera, int index);

  /// It fades to nothing at the camera's side of the vehicle and at the edge of what it sees, so no seam is
  /// hard.
  [[nodiscard]] Claim claim(const cv::Rect2d& footprint, const cv::Vec3d& place) const;

 private:
  const RigCamera& camera_;
  int index_;
  Size size_;
  double widest_;
  cv::Mat_<float> clearance_;
};

class RigSight {
 public:
  explicit RigSight(const Rig& rig);

  [[nodiscard]] MapEntry entry_for(const cv::Vec3d& place) const;
  /// The footprint, with the narrow strips along it that the cameras do not see all of. A camera that cannot
  /// look down so far sees its own bumper there too, so the vehicle is drawn over them.
  [[nodiscard]] cv::Rect2d covered_ground() const { return covered_; }

 private:
  cv::Rect2d covered_;
  std::vector<CameraSight> cameras_;
  bool knows_all_sizes_ = true;
};

}  // namespace camlane::stages
