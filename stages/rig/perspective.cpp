#include "stages/rig/perspective.hpp"

namespace camlane::stages {

Viewpoint viewpoint_towards(cv::Point2d outward, const Vehicle& vehicle, Size picture) {
  // For a car, in metres. Other vehicles get the same picture.
  constexpr double kCarLength = 4.6;
  constexpr double kEyeBehindSide = 1.7;
  constexpr double kEyeHeight = 5.2;
  constexpr double kTargetBeyondSide = 1.2;
  constexpr double kNarrowerFovDeg = 56;
  const double scale = std::max({vehicle.length, vehicle.width, 2 * vehicle.height()}) / kCarLength;
  const double to_side = (outward.x != 0 ? vehicle.length : vehicle.width) / 2;
  const cv::Point2d eye = outward * (to_side - kEyeBehindSide * scale);
  const cv::Point2d target = outward * (to_side + kTargetBeyondSide * scale);
  const double wider = std::max(1.0, 1.0 * picture.width / picture.height);
  const double fov_deg = std::atan(wider * std::tan(kNarrowerFovDeg * CV_PI / 360)) * 360 / CV_PI;
  return {{eye.x, eye.y, kEyeHeight * scale}, {target.x, target.y, 0}, fov_deg};
}

Perspective::Perspective(const Viewpoint& viewpoint, Size size) : size_(size), eye_(viewpoint.eye) {
  constexpr double kLeast = 1e-6;
  if (eye_[2] < kLeast) refuse("the view's eye must be above the ground, with a z over 0");
  if (cv::norm(viewpoint.target - eye_) < kLeast) refuse("the view's eye and target are the same place");
  const cv::Vec3d axis = cv::normalize(viewpoint.target - eye_);
  const cv::Vec3d level = axis.cross({0, 0, 1});
  // Looking straight down, forward is up, as in the top view.
  right_ = cv::norm(level) > kLeast ? cv::normalize(level) : cv::Vec3d(0, -1, 0);
  down_ = axis.cross(right_);
  ahead_ = axis * (size.width / 2.0 / std::tan(viewpoint.fov_deg * CV_PI / 360));
}

}  // namespace camlane::stages
