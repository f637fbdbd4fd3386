#include "stages/rig/vehicle_model.hpp"

#include "stages/rig/vehicle_picture.hpp"

// The shapes are signed distances, in metres: negative inside.
namespace camlane::stages {
namespace {

constexpr double kHalfLength = 2.3;
constexpr double kHalfWidth = 0.95;
constexpr double kHeight = 1.48;
constexpr double kWaist = 0.95;
constexpr double kAxle = 1.38;
constexpr double kWheelRadius = 0.34;
constexpr double kTouching = 0.002;

double rounded_box(const cv::Vec3d& place, const cv::Vec3d& centre, const cv::Vec3d& half, double radius) {
  cv::Vec3d outside;
  double inside = -1e9;
  for (int axis = 0; axis < 3; ++axis) {
    const double over = std::abs(place[axis] - centre[axis]) - half[axis] + radius;
    outside[axis] = std::max(over, 0.0);
    inside = std::max(inside, over);
  }
  return cv::norm(outside) + std::min(inside, 0.0) - radius;
}

/// Like `std::max`, which intersects two shapes, with the edge rounded off.
double rounded_max(double a, double b, double radius) {
  const double overlap = std::max(radius - std::abs(a - b), 0.0);
  return std::max(a, b) + overlap * overlap / (4 * radius);
}

double from_axle(const cv::Vec3d& place) {
  return cv::norm(cv::Point2d(std::abs(place[0]) - kAxle, place[2] - kWheelRadius));
}

double wheels(const cv::Vec3d& place) {
  return rounded_max(from_axle(place) - kWheelRadius, std::abs(std::abs(place[1]) - 0.82) - 0.12, 0.06);
}

double body(const cv::Vec3d& place) {
  const double hull = rounded_box(place, {0, 0, 0.58}, {kHalfLength, kHalfWidth, 0.4}, 0.2);
  const double bonnet = place[2] - kWaist + 0.12 * (place[0] - 1.1);
  const double corners = (std::abs(place[0]) + std::abs(place[1]) - 2.98) / std::sqrt(2.0);
  const double arches = kWheelRadius + 0.05 - from_axle(place);
  return std::max(rounded_max(rounded_max(hull, bonnet, 0.2), corners, 0.3),
                  std::min(arches, std::abs(place[1]) - 0.6));
}

/// The planes that bound the cabin.
struct Cabin {
  explicit Cabin(const cv::Vec3d& place)
      : ends(std::max(0.55 * (place[0] - 1.15) + 0.835 * (place[2] - kWaist),
                      -0.7 * (place[0] + 1.85) + 0.714 * (place[2] - kWaist))),
        sides(0.95 * (std::abs(place[1]) - 0.84) + 0.31 * (place[2] - kWaist)),
        roof(place[2] - kHeight),
        floor(0.75 - place[2]) {}

  [[nodiscard]] double distance() const {
    return rounded_max(rounded_max(rounded_max(ends, sides, 0.16), roof, 0.14), floor, 0.3);
  }

  double ends;
  double sides;
  double roof;
  double floor;
};

cv::Vec3d car_paint(const cv::Vec3d& place) {
  const cv::Vec3d steel(214, 219, 226);
  const cv::Vec3d rubber(34, 34, 36);
  const double x = place[0];
  const double y = std::abs(place[1]);
  const double z = place[2];
  if (wheels(place) < 2 * kTouching) return from_axle(place) < 0.6 * kWheelRadius ? 0.75 * steel : rubber;
  if (z < 0.3 || from_axle(place) < kWheelRadius + 0.06) return rubber;
  const Cabin cabin(place);
  const bool is_pillar = std::abs(cabin.ends - cabin.sides) < 0.07 || std::abs(x + 0.35) < 0.04;
  if (z > kWaist + 0.07 && z < kHeight - 0.07 && !is_pillar) return {44, 56, 72};
  const bool is_lamp = std::abs(x) > 2.02 && y > 0.45 && z > 0.64 && z < 0.76;
  if (is_lamp) return x > 0 ? cv::Vec3d(255, 250, 215) : cv::Vec3d(215, 30, 30);
  return steel;
}

/// The part of a ray that is within the car's bounding box, as distances along it.
std::pair<double, double> within_bounds(const Ray& ray) {
  const cv::Vec3d low(-kHalfLength, -kHalfWidth, 0);
  const cv::Vec3d high(kHalfLength, kHalfWidth, kHeight);
  double enters = 0;
  double leaves = 1e12;
  for (int axis = 0; axis < 3; ++axis) {
    const double pace = std::abs(ray.direction[axis]) > 1e-12 ? ray.direction[axis] : 1e-12;
    const double to_low = (low[axis] - ray.start[axis]) / pace;
    const double to_high = (high[axis] - ray.start[axis]) / pace;
    enters = std::max(enters, std::min(to_low, to_high));
    leaves = std::min(leaves, std::max(to_low, to_high));
  }
  return {enters, leaves};
}

}  // namespace

VehicleModel::VehicleModel(const Vehicle& vehicle, const cv::Rect2d& ground)
    : centre_(ground.x + ground.width / 2, ground.y + ground.height / 2, 0),
      scale_(2 * kHalfLength / ground.width, 2 * kHalfWidth / ground.height, kHeight / vehicle.height()) {
  if (vehicle.picture.empty()) return;
  picture_ = draw_vehicle(vehicle, {256, 640});
  cv::Mat alpha;
  cv::extractChannel(vehicle.picture, alpha, 3);
  const cv::Scalar mean = cv::mean(vehicle.picture, alpha >= 128);
  side_color_ = {mean[0], mean[1], mean[2]};
}

double VehicleModel::distance_to(const cv::Vec3d& place) const {
  if (!picture_.empty())
    return rounded_box(place, {0, 0, kHeight / 2}, {kHalfLength, kHalfWidth, kHeight / 2}, 0.15);
  return std::min({body(place), wheels(place), Cabin(place).distance()});
}

cv::Vec3d VehicleModel::paint_at(const cv::Vec3d& place) const {
  if (picture_.empty()) return car_paint(place);
  if (place[2] < kHeight - 0.03) return side_color_;
  const auto index = [](double share, int count) {
    return std::clamp(static_cast<int>((1 - share) / 2 * count), 0, count - 1);
  };
  const auto& pixel = picture_.at<cv::Vec4b>(index(place[0] / kHalfLength, picture_.rows),
                                             index(place[1] / kHalfWidth, picture_.cols));
  return {1.0 * pixel[0], 1.0 * pixel[1], 1.0 * pixel[2]};
}

std::optional<cv::Vec3d> VehicleModel::hit(const Ray& ray) const {
  const Ray scaled = {in_car(ray.start), cv::normalize(ray.direction.mul(scale_))};
  auto [distance, leaves] = within_bounds(scaled);
  constexpr int kMostSteps = 80;
  for (int step = 0; step < kMostSteps && distance <= leaves; ++step) {
    const cv::Vec3d place = scaled.at(distance);
    const double clear = distance_to(place);
    if (clear < kTouching && distance == 0) break;
    if (clear < kTouching)
      return centre_ + cv::Vec3d(place[0] / scale_[0], place[1] / scale_[1], place[2] / scale_[2]);
    distance += clear;
  }
  return {};
}

cv::Vec3d VehicleModel::color_at(const cv::Vec3d& place, const cv::Vec3d& direction) const {
  const cv::Vec3d at = in_car(place);
  const double here = distance_to(at);
  cv::Vec3d slope;
  for (int axis = 0; axis < 3; ++axis) {
    cv::Vec3d beside = at;
    beside[axis] += kTouching;
    slope[axis] = (distance_to(beside) - here) * scale_[axis];
  }
  const cv::Vec3d normal = cv::normalize(slope);
  // From above and a little from the eye, so that every view has form.
  const cv::Vec3d light = cv::normalize(cv::Vec3d(0.25, 0.35, 1) - 0.5 * direction);
  const double diffuse = 0.42 + 0.58 * std::max(normal.dot(light), 0.0);
  const double gloss = 50 * std::pow(std::max(normal.dot(cv::normalize(light - direction)), 0.0), 60);
  return paint_at(at) * diffuse + cv::Vec3d::all(gloss);
}

}  // namespace camlane::stages
