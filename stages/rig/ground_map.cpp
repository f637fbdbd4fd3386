#include "stages/rig/ground_map.hpp"

#include "stages/rig/overlaps.hpp"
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

}  // namespace

ViewMap make_ground_map(const Rig& rig, const GroundView& view) {
  const RigSight sight(rig);
  ViewMap map(view.size, [&](int x, int y) {
    const cv::Point2d ground = view.ground_at(x, y);
    return sight.entry_for({ground.x, ground.y, 0});
  });
  paint_vehicle(map, rig.vehicle, sight.covered_ground(), view);
  map.patches = overlap_patches(rig.vehicle, sight);
  return map;
}

}  // namespace camlane::stages
