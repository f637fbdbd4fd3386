#include "stages/rig/lens.hpp"

namespace camlane::stages {
namespace {

/// How far from the centre a ray at this angle lands, in focal lengths, by the radial terms alone.
double radius_at(const Lens& lens, double angle) {
  const std::vector<double>& k = lens.distortion;
  if (lens.model == LensModel::fisheye) {
    const double square = angle * angle;
    return angle * (1 + square * (k[0] + square * (k[1] + square * (k[2] + square * k[3]))));
  }
  const double radius = std::tan(angle);
  const double square = radius * radius;
  return radius * (1 + square * (k[0] + square * (k[1] + square * k[4]))) /
         (1 + square * (k[5] + square * (k[6] + square * k[7])));
}

/// A pinhole's tangential, thin prism and tilted sensor terms.
cv::Point2d with_asymmetry(const std::vector<double>& k, cv::Point2d ideal, cv::Point2d radial) {
  const double x = ideal.x;
  const double y = ideal.y;
  const double square = x * x + y * y;
  const cv::Point2d at =
      radial +
      cv::Point2d(2 * k[2] * x * y + k[3] * (square + 2 * x * x) + square * (k[8] + square * k[9]),
                  k[2] * (square + 2 * y * y) + 2 * k[3] * x * y + square * (k[10] + square * k[11]));
  if (k[12] == 0 && k[13] == 0) return at;
  const cv::Matx33d tilt =
      cv::Matx33d(std::cos(k[13]), 0, -std::sin(k[13]), 0, 1, 0, std::sin(k[13]), 0, std::cos(k[13])) *
      cv::Matx33d(1, 0, 0, 0, std::cos(k[12]), std::sin(k[12]), 0, -std::sin(k[12]), std::cos(k[12]));
  const cv::Vec3d turned = tilt * cv::Vec3d(at.x, at.y, 1);
  return {tilt(2, 2) * turned[0] / turned[2] - tilt(0, 2), tilt(2, 2) * turned[1] / turned[2] - tilt(1, 2)};
}

}  // namespace

void Lens::require_shape_of(Size picture) const {
  if (size == Size()) return;
  const double stretch = (1.0 * picture.width / size.width) / (1.0 * picture.height / size.height);
  // One per cent allows for sizes that were rounded.
  if (std::abs(stretch - 1) > 0.01) {
    refuse("the picture is {} and the lens was calibrated at {}, which is another shape",
           kernels::to_string(picture), kernels::to_string(size));
  }
}

Lens Lens::scaled_to(Size picture) const {
  require_shape_of(picture);
  Lens scaled = *this;
  scaled.size = picture;
  if (size == Size()) return scaled;
  const double across = 1.0 * picture.width / size.width;
  const double down = 1.0 * picture.height / size.height;
  const cv::Matx33d scaling(across, 0, (across - 1) / 2, 0, down, (down - 1) / 2, 0, 0, 1);
  scaled.matrix = scaling * matrix;
  if (projection) scaled.projection = scaling * *projection;
  return scaled;
}

cv::Point2d Lens::pixel_of(const cv::Vec3d& ray) const {
  const cv::Point2d sideways(ray[0], ray[1]);
  cv::Point2d at = sideways * (radius_at(*this, angle_from_axis(ray)) / std::max(cv::norm(sideways), 1e-300));
  if (model == LensModel::pinhole) at = with_asymmetry(distortion, sideways / ray[2], at);
  return {matrix(0, 0) * at.x + matrix(0, 1) * at.y + matrix(0, 2), matrix(1, 1) * at.y + matrix(1, 2)};
}

double Lens::widest_angle() const {
  constexpr double kStep = CV_PI / 360;
  const int most_steps = model == LensModel::fisheye ? 270 : 170;
  int steps = 1;
  while (steps < most_steps && radius_at(*this, (steps + 1) * kStep) > radius_at(*this, steps * kStep))
    ++steps;
  return steps * kStep;
}

std::optional<cv::Vec3d> Lens::ray_of(cv::Point2d pixel) const {
  const double widest = widest_angle();
  // The radial terms are inverted by bisection, and the aim is corrected for what the others add.
  cv::Point2d aim = pixel;
  for (int round = 0; round < 50; ++round) {
    const double y = (aim.y - matrix(1, 2)) / matrix(1, 1);
    const double x = (aim.x - matrix(0, 2) - matrix(0, 1) * y) / matrix(0, 0);
    const double radius = std::max(std::hypot(x, y), 1e-12);
    double low = 0;
    double high = widest;
    while (high - low > 1e-11) {
      const double middle = (low + high) / 2;
      if (radius_at(*this, middle) < radius) {
        low = middle;
      } else {
        high = middle;
      }
    }
    const cv::Vec3d ray(x / radius * std::sin(low), y / radius * std::sin(low), std::cos(low));
    const cv::Point2d miss = pixel - pixel_of(ray);
    if (cv::norm(miss) < 1e-3) return ray;
    aim += miss;
  }
  return {};
}

}  // namespace camlane::stages
