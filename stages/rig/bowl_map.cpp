#include "stages/rig/bowl_map.hpp"

#include "stages/rig/overlaps.hpp"
#include "stages/rig/sight.hpp"
#include "stages/rig/vehicle_model.hpp"

namespace camlane::stages {
namespace {

/// The mean over a pixel that shows the vehicle at `middle`, so that its own edges are smooth.
std::uint32_t vehicle_color(const VehicleModel& model, const Perspective& perspective, cv::Point2d pixel,
                            const cv::Vec3d& middle) {
  cv::Vec3d sum = model.color_at(middle, perspective.ray_at(pixel.x, pixel.y).direction);
  int count = 1;
  for (const cv::Point2d offset : {cv::Point2d(0.2, 0.35), cv::Point2d(-0.35, -0.2)}) {
    const Ray ray = perspective.ray_at(pixel.x + offset.x, pixel.y + offset.y);
    const std::optional<cv::Vec3d> place = model.hit(ray);
    if (!place) continue;
    sum += model.color_at(*place, ray.direction);
    ++count;
  }
  const cv::Vec3b color = sum / count;
  return kernels::pack_rgb(color[0], color[1], color[2]);
}

}  // namespace

ViewMap make_bowl_map(const Rig& rig, const BowlView& view) {
  const RigSight sight(rig);
  const cv::Rect2d covered = sight.covered_ground();
  const VehicleModel model(rig.vehicle, covered);
  ViewMap map(view.perspective.size(), [&](int x, int y) {
    const Ray ray = view.perspective.ray_at(x, y);
    if (const std::optional<cv::Vec3d> body = model.hit(ray))
      return MapEntry::painted(vehicle_color(model, view.perspective, cv::Point2d(x, y), *body));
    const std::optional<cv::Vec3d> place = view.bowl.hit(ray, rig.vehicle);
    if (!place || covered.contains({(*place)[0], (*place)[1]})) return MapEntry::painted(kUnseen);
    return sight.entry_for(*place);
  });
  map.patches = overlap_patches(rig.vehicle, sight);
  return map;
}

}  // namespace camlane::stages
