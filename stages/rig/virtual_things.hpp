#pragma once

#include <functional>
#include <opencv2/core.hpp>

// What stands up in the virtual rig's car park: posts and parked cars.
namespace camlane::stages {

/// After so many metres the car park repeats.
inline constexpr double kVirtualPeriod = 5.2;

/// A box along the rig's axes.
struct UprightBox {
  cv::Vec3d low;
  cv::Vec3d high;
  cv::Vec3d color;

  /// RGB, of the faces across that axis.
  [[nodiscard]] cv::Vec3d shaded(int axis) const { return color * std::array{0.82, 0.66, 1.0}.at(axis); }
};

/// Those in sight of the vehicle, at a phase from 0 to 1 of the period.
std::vector<UprightBox> virtual_things(double phase);

/// Paints them over the RGB picture of a camera at `eye`. It must see all around, as a fisheye does.
void draw_virtual_things(double phase, const cv::Vec3d& eye,
                         const std::function<cv::Point2d(const cv::Vec3d& ray)>& pixel_of, cv::Mat& rgb);

}  // namespace camlane::stages
