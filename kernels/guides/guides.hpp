#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// On the ground, in metres.
struct alignas(8) Place {
  float x;
  float y;
};

/// For a pixel that shows no ground.
inline constexpr Place kNowhere = {1e9F, 1e9F};

/// A piece of a circle, of less than half a turn, or of a straight line.
struct Arc {
  Place start;
  /// Of unit length, as is the other.
  Place start_heading;
  Place end;
  Place end_heading;
  /// One over the radius; positive where it bends from x towards y.
  float curvature;
  std::uint32_t color;
};

/// Lines on the ground. Later ones lie on top.
struct Guides {
  static constexpr int kMaxArcs = 24;

  std::array<Arc, kMaxArcs> arcs = {};
  int count = 0;
  float half_width = 0;
  /// Nothing is drawn outside this box.
  Place low = {};
  Place high = {};
};

/// Copies an RGBA picture with the lines on it. `places` has what each pixel shows, row after row, with one
/// more column and one more row than the picture.
void draw_guides(const ImageView& in, const ImageView& out, const Place* places, const Guides& guides,
                 const Executor& on);

namespace cuda {
void draw_guides(const ImageView& in, const ImageView& out, const Place* places, const Guides& guides,
                 CudaStream stream);
}

}  // namespace camlane::kernels
