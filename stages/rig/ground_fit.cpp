#include "stages/rig/ground_fit.hpp"
#include <map>

namespace camlane::stages {
namespace {

struct Sighting {
  cv::Vec3d ground;
  cv::Vec3d ray;
};
using Sightings = std::vector<Sighting>;

/// Whether all but one lie in a line, within `slack` radians: then they do not fix a homography.
bool is_degenerate(const std::vector<cv::Vec3d>& points, double slack) {
  for (std::size_t left_out = 0; left_out < points.size(); ++left_out) {
    cv::Matx33d scatter;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (i != left_out) scatter += cv::normalize(points[i]) * cv::normalize(points[i]).t();
    }
    cv::Vec3d spread;
    cv::eigen(scatter, spread);
    if (spread[2] <= slack * slack * spread[0]) return true;
  }
  return false;
}

/// Centres the ground points and scales them to about 1, so that the equations weigh alike.
cv::Matx33d conditioner(const Sightings& seen) {
  const auto count = static_cast<double>(seen.size());
  cv::Vec3d centre;
  for (const Sighting& point : seen) centre += point.ground / count;
  double spread = 1e-9;
  for (const Sighting& point : seen) spread += cv::norm(point.ground - centre) / count;
  return {1 / spread, 0, -centre[0] / spread, 0, 1 / spread, -centre[1] / spread, 0, 0, 1};
}

std::optional<cv::Matx33d> solve_homography(const Sightings& seen) {
  const cv::Matx33d condition = conditioner(seen);
  std::vector<cv::Vec3d> grounds;
  std::vector<cv::Vec3d> rays;
  cv::Matx<double, 9, 9> normal;
  for (const auto& [ground, ray] : seen) {
    grounds.push_back(condition * ground);
    rays.push_back(ray);
    // The cross product of the ray and the mapped point should vanish. This holds behind the lens too.
    const cv::Matx33d cross(0, -ray[2], ray[1], ray[2], 0, -ray[0], -ray[1], ray[0], 0);
    cv::Matx<double, 3, 9> equations;
    for (int i = 0; i < 27; ++i) equations(i / 9, i % 9) = cross(i / 9, i % 9 / 3) * grounds.back()[i % 3];
    normal += equations.t() * equations;
  }
  if (is_degenerate(grounds, 0.01) || is_degenerate(rays, 0.001)) return {};
  cv::Mat values;
  cv::Mat vectors;
  cv::eigen(normal, values, vectors);
  const cv::Matx33d homography = cv::Matx33d(vectors.ptr<double>(8)) * condition;
  double agreement = 0;
  for (const auto& [ground, ray] : seen) agreement += ray.dot(homography * ground);
  return agreement < 0 ? -homography : homography;
}

cv::Point2d ground_hit(const cv::Matx33d& to_ray, const cv::Vec3d& ray) {
  const cv::Vec3d hit = to_ray.inv() * ray;
  return cv::Point2d(hit[0], hit[1]) / (std::abs(hit[2]) > 1e-12 ? hit[2] : 1e-12);
}

double error_cm(const cv::Matx33d& to_ray, const Sighting& point) {
  return 100 * cv::norm(ground_hit(to_ray, point.ray) - cv::Point2d(point.ground[0], point.ground[1]));
}

double mean_error_cm(const cv::Matx33d& to_ray, const Sightings& seen) {
  double sum = 0;
  for (const Sighting& point : seen) sum += error_cm(to_ray, point);
  return sum / static_cast<double>(seen.size());
}

/// In square pixels, since a click is as good near as far, while a pixel there covers far more ground.
double squared_error(const cv::Matx33d& to_ray, const Sightings& seen, double focal_length) {
  double sum = 0;
  for (const auto& [ground, ray] : seen)
    sum += std::pow(focal_length * cv::norm(cv::normalize(to_ray * ground) - cv::normalize(ray)), 2);
  return sum;
}

/// A wrong point pulls the fit towards itself, so each is judged by how much better the others fit without
/// it.
std::string doubt_about(const Sightings& seen, const std::vector<GroundPoint>& points,
                        const cv::Matx33d& to_ray, double focal_length) {
  constexpr double kClickError = 2 * 2;
  const double whole = squared_error(to_ray, seen, focal_length);
  std::multimap<double, std::string> suspects;
  for (std::size_t i = 0; i < seen.size() && seen.size() > 5; ++i) {
    Sightings rest = seen;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(i));
    const std::optional<cv::Matx33d> fit = solve_homography(rest);
    const double left = fit ? squared_error(*fit, rest, focal_length) : whole;
    if (left > whole / 4 || whole - left < std::min(10 * kClickError, 1 + 100 * left)) continue;
    suspects.emplace(left, fmt::format("ground_points[{}] (pixel [{:g}, {:g}], ground [{:g}, {:g}]) "
                                       "disagrees with the rest by {:.0f} cm",
                                       i, points[i].pixel.x, points[i].pixel.y, points[i].ground.x,
                                       points[i].ground.y, error_cm(*fit, seen[i])));
  }
  std::vector<std::string> likely;
  for (const auto& [left, text] : suspects) {
    if (left < 3 * suspects.begin()->first + 1) likely.push_back(text);
  }
  if (!likely.empty() || whole < 6 * kClickError * static_cast<double>(seen.size()))
    return join(likely, ", or ");
  return "the points disagree, and none stands out; measure again, add points, and check the lens";
}

/// Seen from a point that is far too far away, all the others lie in a line.
void refuse_a_stray_point(const std::vector<GroundPoint>& points) {
  constexpr double kTimesAsFar = 10;
  const auto is_nearer = [](const GroundPoint& a, const GroundPoint& b) {
    return cv::norm(a.ground) < cv::norm(b.ground);
  };
  const auto farthest = std::max_element(points.begin(), points.end(), is_nearer);
  const auto is_about_as_far = [&](const GroundPoint& point) {
    return kTimesAsFar * cv::norm(point.ground) > cv::norm(farthest->ground);
  };
  if (std::count_if(points.begin(), points.end(), is_about_as_far) > 1) return;
  refuse(
      "ground_points[{}] (ground [{:g}, {:g}]) lies far beyond the rest; is its decimal point in the wrong "
      "place?",
      farthest - points.begin(), farthest->ground.x, farthest->ground.y);
}

}  // namespace

GroundFit fit_ground(const Lens& lens, const std::vector<GroundPoint>& points) {
  constexpr std::size_t kMostPoints = 100;
  if (points.size() < 4) refuse("too few ground points: it has {}, and needs at least 4", points.size());
  if (points.size() > kMostPoints)
    refuse("it has {} ground points, and the limit is {}", points.size(), kMostPoints);
  Sightings seen;
  for (const auto& [pixel, ground] : points) {
    const bool inside =
        lens.size == Size() || cv::Rect2d(-1, -1, lens.size.width + 2, lens.size.height + 2).contains(pixel);
    const std::optional<cv::Vec3d> ray = lens.ray_of(pixel);
    if (!inside || !ray) {
      refuse("ground_points[{}]: the pixel [{:g}, {:g}] is outside {}", seen.size(), pixel.x, pixel.y,
             inside ? "what the lens can see" : "the lens's " + kernels::to_string(lens.size) + " picture");
    }
    seen.push_back({{ground.x, ground.y, 1}, *ray});
  }
  const std::optional<cv::Matx33d> to_ray = solve_homography(seen);
  if (!to_ray) {
    refuse_a_stray_point(points);
    refuse(
        "its ground points lie in a line (collinear), or all but one do; it needs four with no three in a "
        "line");
  }
  const cv::Vec3d forward = cv::normalize(*to_ray * cv::Vec3d(1, 0, 0));
  const cv::Vec3d leftward = cv::normalize(*to_ray * cv::Vec3d(0, 1, 0));
  GroundFit fit = {.to_ray = *to_ray,
                   .position = ground_hit(*to_ray, forward.cross(leftward)),
                   .heading = {forward[2], leftward[2]},
                   .mean_error_cm = mean_error_cm(*to_ray, seen)};
  for (const Sighting& point : seen)
    fit.worst_error_cm = std::max(fit.worst_error_cm, error_cm(*to_ray, point));
  fit.doubt = doubt_about(seen, points, *to_ray,
                          cv::norm(lens.pixel_of({0.01, 0, 1}) - lens.pixel_of({0, 0, 1})) / 0.01);
  // Seen from above the ground, x forward and y left turn one way.
  const bool is_mirrored = cv::determinant(*to_ray) > 0;
  // The homography's first two columns are those of the camera's rotation, at some scale.
  const double scale = std::sqrt(cv::norm(to_ray->col(0)) * cv::norm(to_ray->col(1)));
  fit.up = cv::normalize(forward.cross(leftward)) * (is_mirrored ? -scale : scale);
  if (fit.doubt.empty() && is_mirrored)
    fit.doubt =
        "the points are mirrored; x is forward and y is to the left, unless the camera mirrors its picture";
  return fit;
}

}  // namespace camlane::stages
