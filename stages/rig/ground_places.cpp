#include "stages/rig/ground_places.hpp"

#include "stages/rig/sight.hpp"
#include "stages/rig/vehicle_model.hpp"

namespace camlane::stages {
namespace {

using Ground = std::optional<cv::Point2d>;

/// What lies within `hidden` is behind the vehicle.
GroundPlaces places_of(Size size, const cv::Rect2d& hidden,
                       const std::function<Ground(int x, int y)>& ground_at) {
  const int pitch = size.width + 1;
  GroundPlaces places(static_cast<std::size_t>(pitch) * (size.height + 1), kernels::kNowhere);
  kernels::ThreadPool().for_bands(size.height + 1, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < pitch; ++x) {
        const Ground ground = ground_at(x, y);
        if (ground && !hidden.contains(*ground))
          places[y * pitch + x] = {static_cast<float>(ground->x), static_cast<float>(ground->y)};
      }
    }
  });
  return places;
}

/// A lens's rays. They are slow to find and vary smoothly, so most are interpolated.
class RayGrid {
 public:
  explicit RayGrid(const Lens& lens)
      : step_(std::max(1, lens.size.width / kColumns)),
        rays_(lens.size.height / step_ + 2, lens.size.width / step_ + 2) {
    kernels::ThreadPool().for_bands(rays_.rows, [&](int begin, int end) {
      for (int row = begin; row < end; ++row) {
        for (int column = 0; column < rays_.cols; ++column)
          rays_(row, column) = lens.ray_of(cv::Point2d(column, row) * step_).value_or(cv::Vec3d::all(NAN));
      }
    });
  }

  /// Not a number where the lens sees nothing.
  [[nodiscard]] cv::Vec3d at(int x, int y) const {
    const std::div_t column = std::div(x, step_);
    const std::div_t row = std::div(y, step_);
    const auto between = [&](const cv::Vec3d& a, const cv::Vec3d& b, int part) {
      return a + (b - a) * part / step_;
    };
    const auto in_row = [&](int index) {
      return between(rays_(index, column.quot), rays_(index, column.quot + 1), column.rem);
    };
    return between(in_row(row.quot), in_row(row.quot + 1), row.rem);
  }

 private:
  static constexpr int kColumns = 120;

  int step_;
  cv::Mat_<cv::Vec3d> rays_;
};

}  // namespace

GroundPlaces ground_places(const Vehicle& vehicle, const RigCamera& camera, Size size) {
  const RayGrid rays(camera.lens.scaled_to(size));
  const cv::Matx33d to_ground = camera.fit.to_ray.inv();
  const double widest = camera.field_of_view_deg * CV_PI / 360;
  const auto is_masked = [&](int x, int y) {
    const cv::Mat& mask = camera.mask;
    const auto index = [](int at, int of, int count) {
      return std::min(static_cast<int>((at + 0.5) / of * count), count - 1);
    };
    return !mask.empty() &&
           mask.at<std::uint8_t>(index(y, size.height, mask.rows), index(x, size.width, mask.cols)) == 0;
  };
  return places_of(size, vehicle.footprint(), [&](int x, int y) -> Ground {
    const cv::Vec3d ray = rays.at(x, y);
    const cv::Vec3d hit = to_ground * ray;
    const bool meets_the_ground = hit[2] > 1e-9;
    if (!meets_the_ground || angle_from_axis(ray) > widest || is_masked(x, y)) return {};
    const cv::Point2d ground(hit[0] / hit[2], hit[1] / hit[2]);
    // Any other is seen through the vehicle.
    return camera.outward(vehicle.footprint(), ground) > 0 ? Ground(ground) : Ground();
  });
}

GroundPlaces ground_places(const Rig& rig, const GroundView& view) {
  return places_of(view.size, RigSight(rig).covered_ground(),
                   [&](int x, int y) { return view.ground_at(x, y); });
}

GroundPlaces ground_places(const Rig& rig, const BowlView& view) {
  const cv::Rect2d covered = RigSight(rig).covered_ground();
  const VehicleModel model(rig.vehicle, covered);
  return places_of(view.perspective.size(), covered, [&](int x, int y) -> Ground {
    const Ray ray = view.perspective.ray_at(x, y);
    const std::optional<cv::Vec3d> place = view.bowl.hit(ray, rig.vehicle);
    // What the wall shows of the ground is not where it is.
    if (!place || (*place)[2] != 0 || model.hit(ray)) return {};
    return cv::Point2d((*place)[0], (*place)[1]);
  });
}

}  // namespace camlane::stages
