#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// One of the eight ways to turn or mirror a picture: first the transposition, then the mirrorings.
struct Orientation {
  bool transpose = false;
  bool mirror_x = false;
  bool mirror_y = false;

  [[nodiscard]] Size applied_to(Size size) const { return transpose ? Size{size.height, size.width} : size; }
  bool operator==(const Orientation&) const = default;
};

/// Flips or turns a grey or RGBA picture.
void orient(const ImageView& in, const ImageView& out, Orientation orientation, const Executor& on);

namespace cuda {
void orient(const ImageView& in, const ImageView& out, Orientation orientation, CudaStream stream);
}

}  // namespace camlane::kernels
