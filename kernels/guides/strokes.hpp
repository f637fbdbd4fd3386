#pragma once

#include <cmath>

#include "kernels/guides/guides.hpp"
#include "kernels/pixel.hpp"

// The guides' arithmetic, for both backends.
namespace camlane::kernels {

CAMLANE_HOST_DEVICE float ahead_of(Place from, Place heading, Place place) {
  return (place.x - from.x) * heading.x + (place.y - from.y) * heading.y;
}

/// How far a place lies to the left of the arc's circle, in a form that holds for a straight line too.
CAMLANE_HOST_DEVICE float offset_from(const Arc& arc, Place place) {
  const float ahead = ahead_of(arc.start, arc.start_heading, place);
  const float left = ahead_of(arc.start, {-arc.start_heading.y, arc.start_heading.x}, place);
  const float power = 2 * left - arc.curvature * (ahead * ahead + left * left);
  const float square = 1 - arc.curvature * power;
  return power / (1 + sqrtf(square > 0 ? square : 0));
}

/// Along the axes, so never less than the distance.
CAMLANE_HOST_DEVICE float walk_between(Place a, Place b) { return fabsf(a.x - b.x) + fabsf(a.y - b.y); }

CAMLANE_HOST_DEVICE bool is_in_reach(const Guides& guides, Place place) {
  return place.x >= guides.low.x && place.x <= guides.high.x && place.y >= guides.low.y &&
         place.y <= guides.high.y;
}

/// For a pixel that is in reach. `at` is its place, and `pitch` leads from there to that of the pixel below.
CAMLANE_HOST_DEVICE std::uint32_t with_guides(std::uint32_t pixel, const Guides& guides, const Place* at,
                                              int pitch) {
  // In pixels, so that a far line does not fade away.
  constexpr float kLeastHalfWidth = 0.9F;
  const Place here = at[0];
  const Place right = at[1];
  const Place below = at[pitch];
  if (right.x == kNowhere.x || below.x == kNowhere.x) return pixel;
  const float pixel_size = walk_between(here, right) + walk_between(here, below);
  for (int i = 0; i < guides.count; ++i) {
    const Arc& arc = guides.arcs[i];
    if (ahead_of(arc.start, arc.start_heading, here) < -guides.half_width ||
        ahead_of(arc.end, arc.end_heading, here) > guides.half_width)
      continue;
    const float offset = offset_from(arc, here);
    if (fabsf(offset) > guides.half_width + 2 * pixel_size) continue;
    const float across = offset_from(arc, right) - offset;
    const float down = offset_from(arc, below) - offset;
    const float pixels_in_meter = 1 / sqrtf(across * across + down * down + 1e-12F);
    const float half_width = fmaxf(guides.half_width * pixels_in_meter, kLeastHalfWidth);
    const float share = fminf(half_width + 0.5F - fabsf(offset) * pixels_in_meter, 1);
    if (share > 0) pixel = mix(pixel, arc.color, static_cast<std::uint32_t>(rintf(256 * share)));
  }
  return pixel;
}

}  // namespace camlane::kernels
