#pragma once

#include "stages/rig/perspective.hpp"

namespace camlane::stages {

/// The vehicle in 3D: a plain car, or a rounded box with the rig's picture on it.
class VehicleModel {
 public:
  /// It is stretched over `ground`.
  VehicleModel(const Vehicle& vehicle, const cv::Rect2d& ground);

  /// Where a ray meets it. An eye inside it sees none of it.
  [[nodiscard]] std::optional<cv::Vec3d> hit(const Ray& ray) const;
  /// Shaded RGB, of a place that `hit` gave for a ray in this direction.
  [[nodiscard]] cv::Vec3d color_at(const cv::Vec3d& place, const cv::Vec3d& direction) const;

 private:
  // These take places in a car of the usual size, centred on the origin.
  [[nodiscard]] double distance_to(const cv::Vec3d& place) const;
  [[nodiscard]] cv::Vec3d paint_at(const cv::Vec3d& place) const;
  [[nodiscard]] cv::Vec3d in_car(const cv::Vec3d& place) const { return (place - centre_).mul(scale_); }

  cv::Vec3d centre_;
  cv::Vec3d scale_;
  cv::Mat picture_;
  cv::Vec3d side_color_;
};

}  // namespace camlane::stages
