#include "stages/rig/sight.hpp"

#include <opencv2/imgproc.hpp>

namespace camlane::stages {
namespace {

/// Narrower than the whole overlap, since whatever stands above the ground shows twice in a blend.
/// Both count from the third camera's strength, so that the second has no share left where it gives way to
/// that.
std::uint8_t second_share(const std::array<Claim, 3>& claims) {
  constexpr double kFeather = 0.3;
  const double second = claims[1].strength - claims[2].strength;
  const double both = claims[0].strength - claims[2].strength + second;
  const double ramp = both > 0 ? std::max(0.0, (second / both - 0.5 + kFeather) / (2 * kFeather)) : 0;
  return static_cast<std::uint8_t>(std::lround(256 * ramp * ramp * (3 - 2 * ramp)));
}

/// How far the blind ground reaches out from one side of the vehicle, which has its middle at `middle`.
double blind_depth(const RigSight& sight, cv::Point2d middle, double side_length, double most) {
  constexpr int kSteps = 50;
  constexpr int kPlacesEachWay = 20;
  const cv::Point2d outward = middle / cv::norm(middle);
  // Short of the corners, which are another camera's as well.
  const cv::Point2d along = cv::Point2d(-outward.y, outward.x) * (0.45 * side_length / kPlacesEachWay);
  const auto is_all_seen = [&](double depth) {
    for (int place = -kPlacesEachWay; place <= kPlacesEachWay; ++place) {
      const cv::Point2d ground = middle + outward * depth + along * place;
      if (sight.entry_for({ground.x, ground.y, 0}).is_painted()) return false;
    }
    return true;
  };
  for (int step = 1; step <= kSteps; ++step) {
    if (is_all_seen(most * step / kSteps)) return step == 1 ? 0 : most * step / kSteps;
  }
  return 0;
}

cv::Rect2d with_blind_strips(const RigSight& sight, const Vehicle& vehicle) {
  const double length = vehicle.length;
  const double width = vehicle.width;
  // More than this would mislead the driver about the vehicle's size, so it stays a dark patch.
  const double most = 0.1 * std::max(length, width);
  const cv::Point2d front_left(length / 2 + blind_depth(sight, {length / 2, 0}, width, most),
                               width / 2 + blind_depth(sight, {0, width / 2}, length, most));
  const cv::Point2d back_right(-length / 2 - blind_depth(sight, {-length / 2, 0}, width, most),
                               -width / 2 - blind_depth(sight, {0, -width / 2}, length, most));
  return {back_right, front_left};
}

}  // namespace

CameraSight::CameraSight(const RigCamera& camera, int index)
    : camera_(camera),
      index_(index),
      size_(camera.lens.size),
      widest_(std::min(camera.lens.widest_angle(), camera.field_of_view_deg * CV_PI / 360)) {
  if (size_ == Size()) return;
  cv::Mat usable(size_.height, size_.width, CV_8U, cv::Scalar(255));
  if (!camera.mask.empty()) cv::resize(camera.mask, usable, usable.size(), 0, 0, cv::INTER_AREA);
  usable = usable == 255;
  // Sampling blends in the next pixel, which must not be bodywork either.
  cv::erode(usable, usable, cv::Mat());
  cv::copyMakeBorder(usable, usable, 1, 1, 1, 1, cv::BORDER_CONSTANT, 0);
  cv::distanceTransform(usable, clearance_, cv::DIST_L2, 5);
}

Claim CameraSight::claim(const cv::Rect2d& footprint, const cv::Vec3d& place) const {
  const cv::Point2d ground(place[0], place[1]);
  const double outward = camera_.outward(footprint, ground);
  if (outward <= 0 || clearance_.empty()) return {};
  const cv::Vec3d ray = camera_.fit.ray_to(place);
  const double spare_angle = widest_ - angle_from_axis(ray);
  if (spare_angle <= 0) return {};
  const cv::Point2d pixel = camera_.lens.pixel_of(ray) + cv::Point2d(0.5, 0.5);
  if (!cv::Rect2d(0, 0, size_.width, size_.height).contains(pixel)) return {};
  const double clearance =
      clearance_(static_cast<int>(pixel.y) + 1, static_cast<int>(pixel.x) + 1) / (0.06 * size_.height);
  const double edge = std::min({1.0, clearance, spare_angle / 0.15});
  // Between cameras on one side, the one that faces the spot wins; else they would blend over all of it.
  const double facing = std::pow(std::cos((widest_ - spare_angle) / 2), 4);
  return {edge * facing * outward * outward / (cv::norm(ground - camera_.fit.position) + 0.1),
          kernels::make_spot(index_, pixel.x / size_.width, pixel.y / size_.height)};
}

RigSight::RigSight(const Rig& rig) : covered_(rig.vehicle.footprint()) {
  cameras_.reserve(rig.cameras.size());
  for (const RigCamera& camera : rig.cameras) {
    cameras_.emplace_back(camera, static_cast<int>(cameras_.size()));
    knows_all_sizes_ &= camera.lens.size != Size();
  }
  covered_ = with_blind_strips(*this, rig.vehicle);
}

MapEntry RigSight::entry_for(const cv::Vec3d& place) const {
  std::array<Claim, 3> claims;
  for (const CameraSight& camera : cameras_) {
    Claim claim = camera.claim(covered_, place);
    for (Claim& ranked : claims) {
      if (claim.strength > ranked.strength) std::swap(claim, ranked);
    }
  }
  // Hatching is kept for a lost camera's ground.
  if (claims[0].spot == kernels::kNoSpot && knows_all_sizes_) return MapEntry::painted(kUnseen);
  return {claims[0].spot, claims[1].spot, second_share(claims)};
}

}  // namespace camlane::stages
