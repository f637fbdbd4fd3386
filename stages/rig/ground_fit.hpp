#pragma once

#include "stages/rig/lens.hpp"

namespace camlane::stages {

struct GroundPoint {
  cv::Point2d pixel;
  /// Metres from the vehicle's centre, x forward and y to the left.
  cv::Point2d ground;
};

/// How one camera sees the ground.
struct GroundFit {
  /// Takes (x, y, 1) on the ground to a ray.
  cv::Matx33d to_ray;
  /// Where the camera stands, and the level part of its axis.
  cv::Point2d position;
  cv::Point2d heading;
  double mean_error_cm = 0;
  double worst_error_cm = 0;
  /// Names a point that disagrees with the rest; empty if they agree.
  std::string doubt = {};
  /// What each metre above the ground adds to a ray.
  cv::Vec3d up = {};

  [[nodiscard]] cv::Vec3d ray_to(const cv::Vec3d& place) const {
    return to_ray * cv::Vec3d(place[0], place[1], 1) + place[2] * up;
  }
};

/// The least-squares homography. Refuses too few points, points in a line, and points outside the lens's
/// view.
GroundFit fit_ground(const Lens& lens, const std::vector<GroundPoint>& points);

}  // namespace camlane::stages
