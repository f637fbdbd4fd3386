#include <algorithm>
#include <cmath>
#include <complex>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/guides/guides.hpp"
#include "kernels/pixel.hpp"

namespace camlane::kernels {
namespace {

using Point = std::complex<double>;

Point point_of(Place place) { return {place.x, place.y}; }
Place place_of(Point point) { return {static_cast<float>(point.real()), static_cast<float>(point.imag())}; }

/// Of a camera that looks along x, with the horizon a fifth of the way down.
Place seen_at(Size size, int x, int y) {
  const double below_horizon = (y + 0.5) / size.height - 0.2;
  if (below_horizon < 0.02) return kNowhere;
  return place_of(Point(0.4, 0.5 - (x + 0.5) / size.width) * 1.7 / below_horizon);
}

Arc arc_from(Point start, double angle, double curvature, double length, std::uint32_t color) {
  const Point heading = std::polar(1.0, angle);
  const Point turn = std::polar(1.0, curvature * length);
  const Point chord = curvature == 0 ? length : (turn - 1.0) / Point(0, curvature);
  return {place_of(start),
          place_of(heading),
          place_of(start + heading * chord),
          place_of(heading * turn),
          static_cast<float>(curvature),
          color};
}

/// Three stretches of a lane, each with a line across its end.
Guides lane(double curvature) {
  Guides guides = {.half_width = 0.03F, .low = {0, -3}, .high = {4.5F, 3}};
  for (int stretch = 0; stretch < 3; ++stretch) {
    const std::uint32_t color = pack_rgb(250 - 100 * stretch, 40 + 90 * stretch, 30);
    for (const double side : {-0.7, 0.7})
      guides.arcs[guides.count++] = arc_from({0.9 + stretch, side}, 0.1, curvature, 0.9, color);
    guides.arcs[guides.count++] = arc_from({1.8 + stretch, -0.7}, 1.5, 0, 1.4, color);
  }
  return guides;
}

double distance_left_of(const Arc& arc, Place place) {
  const Point local = (point_of(place) - point_of(arc.start)) / point_of(arc.start_heading);
  if (arc.curvature == 0) return local.imag();
  const double radius = 1.0 / arc.curvature;
  return radius - std::copysign(std::abs(local - Point(0, radius)), radius);
}

Values with_lines(Values values, const Guides& guides, Place here, Place right, Place below) {
  const bool is_in_box =
      here.x >= guides.low.x && here.x <= guides.high.x && here.y >= guides.low.y && here.y <= guides.high.y;
  for (int i = 0; is_in_box && i < guides.count; ++i) {
    const Arc& arc = guides.arcs[i];
    const auto past = [&](Place end, Place heading) {
      return ((point_of(here) - point_of(end)) / point_of(heading)).real();
    };
    if (past(arc.start, arc.start_heading) < -guides.half_width ||
        past(arc.end, arc.end_heading) > guides.half_width)
      continue;
    const double distance = distance_left_of(arc, here);
    const double meters_in_pixel =
        std::hypot(distance_left_of(arc, right) - distance, distance_left_of(arc, below) - distance);
    const double half_width = std::max(guides.half_width / meters_in_pixel, 0.9);
    const Values color = {1.0 * channel(arc.color, 0), 1.0 * channel(arc.color, 1),
                          1.0 * channel(arc.color, 2), 255};
    values =
        between(values, color, std::clamp(half_width + 0.5 - std::abs(distance) / meters_in_pixel, 0.0, 1.0));
  }
  return values;
}

}  // namespace

Operation guides_operation(Size size, double curvature) {
  const ImageFormat format = {PixelFormat::rgba, size.width, size.height};
  std::vector<Place> places;
  for (int y = 0; y <= size.height; ++y) {
    for (int x = 0; x <= size.width; ++x) places.push_back(seen_at(size, x, y));
  }
  const Guides guides = lane(curvature);
  const auto run = [=](Inputs inputs, const ImageView& output, const Executor& on) {
    draw_guides(inputs[0], output, inputs[1].plane().row<Place>(0), guides, on);
  };
  const auto reference = [=](Inputs inputs, const ImageView& output) {
    paint(output, [&](int x, int y) {
      return with_lines(value_at(inputs[0], x, y), guides, seen_at(size, x, y), seen_at(size, x + 1, y),
                        seen_at(size, x, y + 1));
    });
  };
  return {.stage = "guides",
          .name = "guides",
          .in = format,
          .out = format,
          .tables = {as_table(places)},
          // Each of the lines over a pixel is rounded, and in a tiny picture all of them are.
          .tolerance = 3,
          .run = run,
          .reference = reference,
          // A pixel may lie just on the end of a line.
          .difference = [](const ImageView& a, const ImageView& b) { return difference_of_most(a, b, 1); }};
}

std::vector<Operation> guides_cases(Size size) {
  return {guides_operation(size, 0), guides_operation(size, 0.3), guides_operation(size, -2)};
}

}  // namespace camlane::kernels
