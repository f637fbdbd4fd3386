#include "stages/rig/ground_map.hpp"

#include "kernels/surround/sampling.hpp"
#include "stages/rig/sight.hpp"
#include "stages/rig/vehicle_picture.hpp"

namespace camlane::stages {
namespace {

void paint_vehicle(ViewMap& map, const Vehicle& vehicle, const cv::Rect2d& covered, const GroundView& view) {
  const cv::Point2d corner = view.ground_at(0, 0);
  const auto pixels_in = [&](double meters) {
    return static_cast<int>(std::ceil(meters / view.meters_per_pixel - 1e-6));
  };
  const cv::Point start(pixels_in(corner.y - covered.br().y), pixels_in(corner.x - covered.br().x));
  const cv::Point end(view.size.width - pixels_in(corner.y + covered.y),
                      view.size.height - pixels_in(corner.x + covered.x));
  const cv::Size whole = end - start;
  if (whole.empty()) return;
  const cv::Size drawn(std::min(whole.width, 4096), std::min(whole.height, 4096));
  const cv::Mat picture = draw_vehicle(vehicle, drawn);
  for (int y = std::max(start.y, 0); y < std::min(end.y, view.size.height); ++y) {
    for (int x = std::max(start.x, 0); x < std::min(end.x, view.size.width); ++x) {
      const auto row = static_cast<int>(std::int64_t{y - start.y} * drawn.height / whole.height);
      const auto column = static_cast<int>(std::int64_t{x - start.x} * drawn.width / whole.width);
      map.set(y * view.size.width + x, MapEntry::painted(picture.ptr<std::uint32_t>(row)[column]));
    }
  }
}

/// Spreads samples evenly over each pair's seam, where both cameras see best.
void choose_patches(ViewMap& map, const Vehicle& vehicle, const GroundView& view) {
  constexpr std::size_t kPatches = 256;
  constexpr std::ptrdiff_t kFewestNear = 1000;
  // Farther out, one camera may well see a parked car where the other sees the ground behind it.
  const auto is_near = [&](int index) {
    const std::div_t at = std::div(index, view.size.width);
    const cv::Point2d ground = view.ground_at(at.rem, at.quot);
    return std::max(std::abs(ground.x) - vehicle.length / 2, std::abs(ground.y) - vehicle.width / 2) <
           0.6 * vehicle.length;
  };
  std::map<std::pair<int, int>, std::vector<int>> seams;
  for (int index = 0; index < std::ssize(map.blend); ++index) {
    if (map.blend[index] == 0 || map.blend[index] == kernels::kPainted) continue;
    seams[{kernels::camera_of(map.first[index]), kernels::camera_of(map.second[index])}].push_back(index);
  }
  for (auto& [pair, indices] : seams) {
    if (std::count_if(indices.begin(), indices.end(), is_near) >= kFewestNear)
      std::erase_if(indices, std::not_fn(is_near));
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

ViewMap make_ground_map(const Rig& rig, const GroundView& view) {
  const RigSight sight(rig);
  ViewMap map(view.size, [&](int x, int y) {
    const cv::Point2d ground = view.ground_at(x, y);
    return sight.entry_for({ground.x, ground.y, 0});
  });
  paint_vehicle(map, rig.vehicle, sight.covered_ground(), view);
  choose_patches(map, rig.vehicle, view);
  return map;
}

}  // namespace camlane::stages
