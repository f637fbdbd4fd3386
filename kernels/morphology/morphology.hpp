#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

enum class Morphology { erode, dilate };

inline constexpr int kMaxMorphologySize = 129;

/// Each channel's minimum or maximum over a square that starts `size / 2` before the pixel, within the
/// picture.
void morphology(const ImageView& in, const ImageView& out, Morphology kind, int size, const Executor& on);

namespace cuda {
void morphology(const ImageView& in, const ImageView& out, Morphology kind, int size, CudaStream stream);
}

}  // namespace camlane::kernels
