#include "stages/rig/rig.hpp"

namespace camlane::stages {
namespace {

cv::Point2d normal_of(const std::string& side) {
  switch (side[0]) {
    case 'f': return {1, 0};
    case 'b': return {-1, 0};
    case 'l': return {0, 1};
    default: return {0, -1};
  }
}

}  // namespace

void RigCamera::solve(const Vehicle& vehicle) {
  fit = fit_ground(lens, points);
  if (!sides.empty()) return;
  // Where it looks counts most. One that looks straight down is placed by where it stands.
  const auto within_one = [](double share) { return std::clamp(share, -1.0, 1.0); };
  const cv::Point2d lean = 3 * fit.heading + cv::Point2d(within_one(2 * fit.position.x / vehicle.length),
                                                         within_one(2 * fit.position.y / vehicle.width));
  constexpr double kCornerShare = 0.5;
  if (std::abs(lean.x) >= kCornerShare * std::abs(lean.y)) sides.emplace_back(lean.x > 0 ? "front" : "back");
  if (std::abs(lean.y) > kCornerShare * std::abs(lean.x)) sides.emplace_back(lean.y > 0 ? "left" : "right");
}

void RigCamera::check_picture(Size size) const {
  try {
    if (std::min(size.width, size.height) < 2)
      refuse("the picture is {}, and must be at least 2x2", kernels::to_string(size));
    lens.require_shape_of(size);
  } catch (const Refusal& refusal) {
    refuse("camera \"{}\": {}", name, refusal.what());
  }
}

bool RigCamera::accept_picture(Size size) {
  check_picture(size);
  if (lens.size != Size()) return false;
  lens.size = size;
  return true;
}

double RigCamera::outward(const cv::Rect2d& footprint, cv::Point2d ground) const {
  double distance = 0;
  for (const std::string& side : sides) {
    const cv::Point2d normal = normal_of(side);
    distance = std::max(
        distance, ground.dot(normal) - std::max(footprint.tl().dot(normal), footprint.br().dot(normal)));
  }
  return distance;
}

std::string RigCamera::describe() const {
  const std::string remark = !fit.doubt.empty()   ? "; " + fit.doubt
                             : points.size() == 4 ? "; four always fit, so add more to check them"
                                                  : "";
  return fmt::format("camera \"{}\" looks out {}; {} ground points, error {:.1f} cm (worst {:.1f} cm){}",
                     name, join(sides, " and "), points.size(), fit.mean_error_cm, fit.worst_error_cm,
                     remark);
}

const RigCamera& Rig::camera_named(const std::string& name) const {
  std::vector<std::string> known;
  for (const RigCamera& camera : cameras) {
    if (camera.name == name) return camera;
    known.push_back(camera.name);
  }
  refuse("the camera \"{}\" is missing from the rig {}, which has {}", name, files.back().string(),
         join(known));
}

}  // namespace camlane::stages
