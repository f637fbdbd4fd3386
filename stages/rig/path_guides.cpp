#include "stages/rig/path_guides.hpp"

#include <complex>

#include "kernels/pixel.hpp"

namespace camlane::stages {
namespace {

/// x forward and y to the left, so that a product turns.
using Point = std::complex<double>;

kernels::Place place_of(Point point) {
  return {static_cast<float>(point.real()), static_cast<float>(point.imag())};
}

/// The bicycle model: the vehicle turns about a point in line with its rear axle. `travel` is that axle's,
/// and negative in reverse.
struct Turn {
  double rear_axle;
  double curvature;

  [[nodiscard]] Point rotation(double travel) const { return std::polar(1.0, curvature * travel); }
  /// For each metre of travel.
  [[nodiscard]] Point velocity(Point part) const { return 1.0 + Point(0, curvature) * (part - rear_axle); }
  [[nodiscard]] double speed(Point part) const { return std::max(std::abs(velocity(part)), 1e-6); }
  [[nodiscard]] Point moved(Point part, double travel) const {
    const double half_angle = curvature * travel / 2;
    const double chord = half_angle == 0 ? travel : travel * std::sin(half_angle) / half_angle;
    return part + velocity(part) * std::polar(1.0, half_angle) * chord;
  }

  [[nodiscard]] kernels::Arc path_of(Point part, double from, double to, std::uint32_t color) const {
    const double way = to > from ? 1 : -1;
    const Point heading = way * velocity(part) / speed(part);
    return {place_of(moved(part, from)),
            place_of(heading * rotation(from)),
            place_of(moved(part, to)),
            place_of(heading * rotation(to)),
            static_cast<float>(way * curvature / speed(part)),
            color};
  }
};

kernels::Arc line_between(Point start, Point end, std::uint32_t color) {
  const kernels::Place heading = place_of((end - start) / std::abs(end - start));
  return {place_of(start), heading, place_of(end), heading, 0, color};
}

void bound(kernels::Guides& guides, double margin) {
  cv::Rect2d box;
  for (int i = 0; i < guides.count; ++i) {
    const kernels::Arc& arc = guides.arcs[i];
    const cv::Point2d start(arc.start.x, arc.start.y);
    const cv::Point2d end(arc.end.x, arc.end.y);
    // An arc of under half a turn bulges by less than this.
    const double chord = cv::norm(end - start);
    const double reach = margin + std::abs(arc.curvature) * chord * chord / 4;
    box |= cv::Rect2d(start, end) + cv::Size2d(2 * reach, 2 * reach) - cv::Point2d(reach, reach);
  }
  guides.low = place_of({box.x, box.y});
  guides.high = place_of({box.br().x, box.br().y});
}

}  // namespace

kernels::Guides path_guides(const Vehicle& vehicle, const Drive& drive, double steering_deg) {
  constexpr std::array kColors = {kernels::pack_rgb(235, 45, 40), kernels::pack_rgb(250, 210, 30),
                                  kernels::pack_rgb(50, 210, 80)};
  constexpr double kWidestTurn = 0.9 * CV_PI;
  const Turn turn = {-drive.wheelbase_m / 2, std::tan(steering_deg * CV_PI / 180) / drive.wheelbase_m};
  const double way = drive.is_forward ? 1 : -1;
  const Point middle = way * vehicle.length / 2;
  const Point left = middle + Point(0, vehicle.width / 2);
  const Point right = middle - Point(0, vehicle.width / 2);
  const auto travel_to = [&](int mark) {
    return mark < 0 ? 0 : way * drive.marks_m[mark] / turn.speed(middle);
  };

  kernels::Guides guides = {.half_width = static_cast<float>(vehicle.width / 90)};
  // The nearest lies on top.
  for (int mark = static_cast<int>(drive.marks_m.size()) - 1; mark >= 0; --mark) {
    const double from = travel_to(mark - 1);
    const double to = travel_to(mark);
    // The vehicle would be on its way back by then.
    if (std::abs(turn.curvature * to) > kWidestTurn) continue;
    const std::uint32_t color = kColors[std::min<std::size_t>(mark, kColors.size() - 1)];
    guides.arcs[guides.count++] = turn.path_of(left, from, to, color);
    guides.arcs[guides.count++] = turn.path_of(right, from, to, color);
    guides.arcs[guides.count++] = line_between(turn.moved(left, to), turn.moved(right, to), color);
  }
  // A far line is drawn wider than it is.
  bound(guides, vehicle.width / 8);
  return guides;
}

}  // namespace camlane::stages
