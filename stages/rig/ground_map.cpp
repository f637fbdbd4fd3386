#include "stages/rig/ground_map.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/surround/sampling.hpp"
#include "stages/rig/vehicle_picture.hpp"

namespace camlane::stages {
namespace {

using kernels::kNoSpot;

constexpr std::uint32_t kBlindSpot = kernels::pack_rgb(30, 32, 36);

/// A camera's claim to a place on the ground.
struct Claim {
  double strength = 0;
  kernels::Spot spot = kNoSpot;
};

class Viewpoint {
 public:
  Viewpoint(const RigCamera& camera, int index)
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

  /// It fades to nothing at the camera's side of the vehicle and at the edge of what it sees, so no seam is
  /// hard.
  [[nodiscard]] Claim claim(const Vehicle& vehicle, cv::Point2d ground) const {
    const double outward = camera_.outward(vehicle, ground);
    if (outward <= 0 || clearance_.empty()) return {};
    const cv::Vec3d ray = camera_.fit.to_ray * cv::Vec3d(ground.x, ground.y, 1);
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

 private:
  const RigCamera& camera_;
  int index_;
  Size size_;
  double widest_;
  cv::Mat_<float> clearance_;
};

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

void paint_vehicle(GroundMap& map, const Vehicle& vehicle, const GroundView& view) {
  const cv::Point2d corner = view.ground_at(0, 0);
  const auto first_inside = [&](double from, double side) {
    return static_cast<int>(std::ceil((from - side / 2) / view.meters_per_pixel - 1e-6));
  };
  const cv::Point start(first_inside(corner.y, vehicle.width), first_inside(corner.x, vehicle.length));
  const cv::Size whole(view.size.width - 2 * start.x, view.size.height - 2 * start.y);
  if (whole.empty()) return;
  const cv::Size drawn(std::min(whole.width, 4096), std::min(whole.height, 4096));
  const cv::Mat picture = draw_vehicle(vehicle, drawn);
  for (int y = std::max(start.y, 0); y < view.size.height - std::max(start.y, 0); ++y) {
    for (int x = std::max(start.x, 0); x < view.size.width - std::max(start.x, 0); ++x) {
      const auto row = static_cast<int>(std::int64_t{y - start.y} * drawn.height / whole.height);
      const auto column = static_cast<int>(std::int64_t{x - start.x} * drawn.width / whole.width);
      map.first[y * view.size.width + x] = picture.ptr<std::uint32_t>(row)[column];
      map.blend[y * view.size.width + x] = kernels::kPainted;
    }
  }
}

/// Spreads samples evenly over each pair's seam, where both cameras see best.
void choose_patches(GroundMap& map) {
  constexpr std::size_t kPatches = 256;
  std::map<std::pair<int, int>, std::vector<int>> seams;
  for (int index = 0; index < std::ssize(map.blend); ++index) {
    if (map.blend[index] == 0 || map.blend[index] == kernels::kPainted) continue;
    seams[{kernels::camera_of(map.first[index]), kernels::camera_of(map.second[index])}].push_back(index);
  }
  for (const auto& [pair, indices] : seams) {
    const std::size_t count = std::min(kPatches / seams.size(), indices.size() / 200);
    double share = 0;
    for (std::size_t made = 0; made < count; ++made) {
      kernels::OverlapPatch& patch = map.patches.emplace_back();
      for (int i = 0; i < kernels::OverlapPatch::kSpots; ++i) {
        // Steps of the golden ratio fall in step with no pattern on the ground.
        share = std::fmod(share + 0.6180339887498949, 1.0);
        const int index = indices[static_cast<std::size_t>(share * static_cast<double>(indices.size()))];
        patch.first[i] = map.first[index];
        patch.second[i] = map.second[index];
      }
    }
  }
}

}  // namespace

GroundMap make_ground_map(const Rig& rig, const GroundView& view) {
  std::vector<Viewpoint> viewpoints;
  viewpoints.reserve(rig.cameras.size());
  for (const RigCamera& camera : rig.cameras)
    viewpoints.emplace_back(camera, static_cast<int>(viewpoints.size()));
  const std::size_t pixels = static_cast<std::size_t>(view.size.width) * view.size.height;
  GroundMap map = {
      std::vector(pixels, kNoSpot), std::vector(pixels, kNoSpot), std::vector<std::uint8_t>(pixels), {}};
  const bool knows_all_sizes =
      std::all_of(rig.cameras.begin(), rig.cameras.end(),
                  [](const RigCamera& camera) { return camera.lens.size != Size(); });
  kernels::ThreadPool().for_bands(view.size.height, [&](int begin, int end) {
    for (int index = begin * view.size.width; index < end * view.size.width; ++index) {
      const std::div_t at = std::div(index, view.size.width);
      std::array<Claim, 3> claims;
      for (const Viewpoint& viewpoint : viewpoints) {
        Claim claim = viewpoint.claim(rig.vehicle, view.ground_at(at.rem, at.quot));
        for (Claim& ranked : claims) {
          if (claim.strength > ranked.strength) std::swap(claim, ranked);
        }
      }
      // Hatching is kept for a lost camera's ground.
      const bool is_blind = claims[0].spot == kNoSpot && knows_all_sizes;
      map.first[index] = is_blind ? kBlindSpot : claims[0].spot;
      map.second[index] = claims[1].spot;
      map.blend[index] = is_blind ? kernels::kPainted : second_share(claims);
    }
  });
  paint_vehicle(map, rig.vehicle, view);
  choose_patches(map);
  return map;
}

}  // namespace camlane::stages
