#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// Any format to RGBA of the same size. Each pixel takes the chroma sample that covers it, and Bayer is
/// demosaiced.
void to_rgba(const ImageView& in, const ImageView& out, const Executor& on);

/// RGBA to NV12 or I420, in the colour of `out`. Its sides are even: an odd picture has its edge repeated.
void to_yuv420(const ImageView& in, const ImageView& out, const Executor& on);

/// RGBA to grey, with the weights of BT.601.
void to_gray(const ImageView& in, const ImageView& out, const Executor& on);

namespace cuda {
void to_rgba(const ImageView& in, const ImageView& out, CudaStream stream);
void to_yuv420(const ImageView& in, const ImageView& out, CudaStream stream);
void to_gray(const ImageView& in, const ImageView& out, CudaStream stream);
}  // namespace cuda

}  // namespace camlane::kernels
