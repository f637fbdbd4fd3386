#pragma once

#include "stages/rig/rig.hpp"

namespace camlane::stages {

struct Ray {
  cv::Vec3d start;
  /// Of unit length.
  cv::Vec3d direction;

  [[nodiscard]] cv::Vec3d at(double distance) const { return start + distance * direction; }
};

/// A pinhole camera in the rig's metres, with no roll.
struct Viewpoint {
  cv::Vec3d eye;
  cv::Vec3d target;
  /// Across the picture's width.
  double fov_deg;
};

/// Looks over the vehicle at what lies on that side of it. `outward` is the side's normal.
Viewpoint viewpoint_towards(cv::Point2d outward, const Vehicle& vehicle, Size picture);

/// A viewpoint's picture.
class Perspective {
 public:
  /// Refuses an eye that is not above the ground, or is at its target.
  Perspective(const Viewpoint& viewpoint, Size size);

  [[nodiscard]] Size size() const { return size_; }
  /// Pixels' centres are at whole numbers.
  [[nodiscard]] Ray ray_at(double x, double y) const {
    return {eye_, cv::normalize(ahead_ + (x - (size_.width - 1) / 2.0) * right_ +
                                (y - (size_.height - 1) / 2.0) * down_)};
  }

 private:
  Size size_;
  cv::Vec3d eye_;
  /// As long as the focal length, in pixels.
  cv::Vec3d ahead_;
  cv::Vec3d right_;
  cv::Vec3d down_;
};

}  // namespace camlane::stages
