#include "stages/rig/bowl.hpp"

namespace camlane::stages {
namespace {

/// From the nearest place of the footprint.
cv::Point2d beyond(const Vehicle& vehicle, const cv::Vec3d& place) {
  return {place[0] - std::clamp(place[0], -vehicle.length / 2, vehicle.length / 2),
          place[1] - std::clamp(place[1], -vehicle.width / 2, vehicle.width / 2)};
}

}  // namespace

std::optional<cv::Vec3d> Bowl::hit(const Ray& ray, const Vehicle& vehicle) const {
  const cv::Vec3d& direction = ray.direction;
  // The ray has left the bowl for good by then.
  double distance = cv::norm(ray.start) + vehicle.length + vehicle.width + floor_m + 2 * height_m;
  if (direction[2] < 0) {
    const double to_ground = -ray.start[2] / direction[2];
    const cv::Vec3d ground = ray.at(to_ground);
    if (cv::norm(beyond(vehicle, ground)) <= floor_m) return cv::Vec3d(ground[0], ground[1], 0);
    distance = std::min(distance, to_ground);
  }
  // The bowl is convex, so Newton's method comes back along the ray to where it left, and never overshoots.
  constexpr int kMostSteps = 60;
  for (int step = 0; step < kMostSteps && distance > 0; ++step) {
    const cv::Vec3d place = ray.at(distance);
    const cv::Point2d away = beyond(vehicle, place);
    const double outside = std::max(cv::norm(away), 1e-12);
    const double rise = std::max(outside - floor_m, 0.0) / height_m;
    const double under = height_m * rise * rise - place[2];
    if (under < 1e-6) return rise > 0 && place[2] <= height_m ? std::optional(place) : std::nullopt;
    const double slope = 2 * rise * away.dot({direction[0], direction[1]}) / outside - direction[2];
    if (slope <= 0) break;
    distance -= under / slope;
  }
  return {};
}

}  // namespace camlane::stages
