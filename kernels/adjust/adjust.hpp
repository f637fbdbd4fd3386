#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// A level becomes 255 * min(1, gain * level / 255)^(1 / gamma). Then the colour's distance from its own grey
/// is multiplied by `saturation`.
struct Adjustment {
  std::array<float, 3> gain = {1, 1, 1};
  float gamma = 1;
  float saturation = 1;

  /// BT.601's weights, as in `to_gray`.
  static CAMLANE_HOST_DEVICE float luma(float red, float green, float blue) {
    return 0.299F * red + 0.587F * green + 0.114F * blue;
  }
  [[nodiscard]] float gray_gain() const { return luma(gain[0], gain[1], gain[2]); }
};

/// For a grey or RGBA picture. Alpha stays as it is.
void adjust(const ImageView& in, const ImageView& out, const Adjustment& adjustment, const Executor& on);

namespace cuda {
void adjust(const ImageView& in, const ImageView& out, const Adjustment& adjustment, CudaStream stream);
}

}  // namespace camlane::kernels
