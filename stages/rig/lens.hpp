#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <vector>

#include "stages/common.hpp"

namespace camlane::stages {

enum class LensModel { fisheye, pinhole };

inline std::string name_of(LensModel model) { return model == LensModel::fisheye ? "fisheye" : "pinhole"; }

/// OpenCV's two camera models. Rays have x to the right, y down and z along the axis, and need not point
/// forward: a fisheye may see more than 180 degrees.
struct Lens {
  LensModel model = LensModel::fisheye;
  cv::Matx33d matrix;
  /// 4 for a fisheye, 14 for a pinhole.
  std::vector<double> distortion;
  /// 0 where the file does not say.
  Size size;
  /// A ROS file's R, and the left three columns of its P.
  std::optional<cv::Matx33d> rectification = {};
  std::optional<cv::Matx33d> projection = {};

  /// Refuses a picture of another shape.
  void require_shape_of(Size picture) const;
  /// Likewise.
  [[nodiscard]] Lens scaled_to(Size picture) const;
  [[nodiscard]] cv::Point2d pixel_of(const cv::Vec3d& ray) const;
  /// Of unit length. None for a pixel that no ray within `widest_angle` reaches.
  [[nodiscard]] std::optional<cv::Vec3d> ray_of(cv::Point2d pixel) const;
  /// From the axis, in radians. Beyond it the polynomial folds back, and means nothing.
  [[nodiscard]] double widest_angle() const;
};

inline double angle_from_axis(const cv::Vec3d& ray) {
  return std::atan2(std::sqrt(ray[0] * ray[0] + ray[1] * ray[1]), ray[2]);
}

}  // namespace camlane::stages
