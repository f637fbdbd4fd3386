#pragma once

#include "stages/rig/ground_fit.hpp"

namespace camlane::stages {

struct Vehicle {
  double length = 0;
  double width = 0;
  /// RGBA, from above, forward up. Empty draws a plain shape.
  cv::Mat picture = {};
  std::optional<double> given_height = {};

  /// A car's proportions, unless it is given.
  [[nodiscard]] double height() const { return given_height.value_or(std::min(0.32 * length, 0.8 * width)); }
  /// In the rig's x and y.
  [[nodiscard]] cv::Rect2d footprint() const { return {-length / 2, -width / 2, length, width}; }
};

struct RigCamera {
  std::string name;
  Lens lens;
  std::vector<GroundPoint> points = {};
  GroundFit fit = {};
  /// The sides of the vehicle that it looks out from: one, or two at a corner.
  std::vector<std::string> sides = {};
  /// Grey, of any size: dark where the picture is not to be used. May be empty.
  cv::Mat mask = {};
  double field_of_view_deg = 360;

  /// Fits the points, and works out `sides` if they are not given.
  void solve(const Vehicle& vehicle);
  /// Refuses a picture of another shape.
  void check_picture(Size size) const;
  /// Likewise. Returns whether it told a size that the lens file left out.
  bool accept_picture(Size size);
  /// How far a place lies outward of its sides of a footprint; 0 if it does not.
  [[nodiscard]] double outward(const cv::Rect2d& footprint, cv::Point2d ground) const;
  [[nodiscard]] std::string describe() const;
};

struct Rig {
  Vehicle vehicle;
  std::vector<RigCamera> cameras;
  /// All that it was read from, the rig file last.
  std::vector<fs::path> files;

  /// Refuses a name that it lacks.
  [[nodiscard]] const RigCamera& camera_named(const std::string& name) const;
};

}  // namespace camlane::stages
