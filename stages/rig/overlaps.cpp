#include "stages/rig/overlaps.hpp"

#include "kernels/surround/sampling.hpp"
#include "stages/rig/ground_map.hpp"

namespace camlane::stages {
namespace {

std::vector<kernels::OverlapPatch> patches_in(const GroundView& view, const Vehicle& vehicle,
                                              const RigSight& sight) {
  const cv::Rect2d covered = sight.covered_ground();
  const ViewMap map(view.size, [&](int x, int y) {
    const cv::Point2d ground = view.ground_at(x, y);
    return covered.contains(ground) ? MapEntry::painted(kUnseen) : sight.entry_for({ground.x, ground.y, 0});
  });
  constexpr std::size_t kPatches = 256;
  constexpr std::size_t kPixelsPerPatch = 32;
  constexpr std::ptrdiff_t kFewestNear = 200;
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
  std::vector<kernels::OverlapPatch> patches;
  for (auto& [pair, indices] : seams) {
    if (std::count_if(indices.begin(), indices.end(), is_near) >= kFewestNear)
      std::erase_if(indices, std::not_fn(is_near));
    const std::size_t count = std::min(kPatches / seams.size(), indices.size() / kPixelsPerPatch);
    double share = 0;
    for (std::size_t made = 0; made < count; ++made) {
      kernels::OverlapPatch& patch = patches.emplace_back();
      for (int i = 0; i < kernels::OverlapPatch::kSpots; ++i) {
        // Steps of the golden ratio fall in step with no pattern on the ground.
        share = std::fmod(share + 0.6180339887498949, 1.0);
        const int index = indices[static_cast<std::size_t>(share * static_cast<double>(indices.size()))];
        patch.first[i] = map.first[index];
        patch.second[i] = map.second[index];
      }
    }
  }
  return patches;
}

}  // namespace

std::vector<kernels::OverlapPatch> overlap_patches(const Vehicle& vehicle, const RigSight& sight) {
  // About three and a half of the vehicle's lengths from front to back.
  const double meters_per_pixel = std::max(vehicle.length, 2 * vehicle.width) / 175;
  // The cameras of a small robot may first overlap far from its body.
  for (const int reach : {1, 4, 16}) {
    std::vector<kernels::OverlapPatch> patches =
        patches_in({{450, 600}, reach * meters_per_pixel}, vehicle, sight);
    if (!patches.empty()) return patches;
  }
  return {};
}

}  // namespace camlane::stages
