#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// Copies between pictures of one format and size, in any memory. Padding in `out` stays as it is.
void copy(const ImageView& in, const ImageView& out, const Executor& on);

/// Like `copy`, for an `out` that is a whole picture in the pools' layout: one transfer where `in` is too.
void transfer(const ImageView& in, const ImageView& out, const Executor& on);

/// Copies the part of a grey or RGBA picture at (x, y) that has the size of `out`.
void crop(const ImageView& in, const ImageView& out, int x, int y, const Executor& on);

namespace cuda {
void copy(const ImageView& in, const ImageView& out, CudaStream stream);
void transfer(const ImageView& in, const ImageView& out, CudaStream stream);
void crop(const ImageView& part, const ImageView& out, CudaStream stream);
}  // namespace cuda

}  // namespace camlane::kernels
