#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// 8-bit Bayer to RGBA of the same size, bilinear. The picture is mirrored at its border without repeating
/// the edge, which keeps the pattern.
void demosaic(const ImageView& in, const ImageView& out, const Executor& on);

namespace cuda {
void demosaic(const ImageView& in, const ImageView& out, CudaStream stream);
}

}  // namespace camlane::kernels
