#include <algorithm>

#include "kernels/guides/strokes.hpp"

namespace camlane::kernels {
namespace {

/// No line is nearer to the place than this.
float clearance_at(const Guides& guides, Place place) {
  float least = kNowhere.x;
  for (int i = 0; i < guides.count; ++i) {
    const Arc& arc = guides.arcs[i];
    const float before = -ahead_of(arc.start, arc.start_heading, place);
    const float after = ahead_of(arc.end, arc.end_heading, place);
    least = std::min(least, std::max({before, after, std::abs(offset_from(arc, place))}));
  }
  return least - guides.half_width;
}

void draw_row(std::uint32_t* pixels, const Place* places, int width, const Guides& guides) {
  const int pitch = width + 1;
  // Most pixels are far from every line, which the last one that was measured can tell.
  Place measured = kNowhere;
  float clearance = 0;
  for (int x = 0; x < width; ++x) {
    const Place here = places[x];
    if (!is_in_reach(guides, here)) continue;
    const float blur = 2 * (walk_between(here, places[x + 1]) + walk_between(here, places[x + pitch]));
    if (walk_between(measured, here) + blur < clearance) continue;
    measured = here;
    clearance = clearance_at(guides, here);
    if (blur >= clearance) pixels[x] = with_guides(pixels[x], guides, places + x, pitch);
  }
}

}  // namespace

void draw_guides(const ImageView& in, const ImageView& out, const Place* places, const Guides& guides,
                 const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::draw_guides(in, out, places, guides, on.stream))
  const int width = in.width();
  on.for_bands(in.height(), [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      auto* pixels = out.plane().row<std::uint32_t>(y);
      std::copy_n(in.plane().row<std::uint32_t>(y), width, pixels);
      draw_row(pixels, places + y * (width + 1), width, guides);
    }
  });
}

}  // namespace camlane::kernels
