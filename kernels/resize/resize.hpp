#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

enum class ResizeFilter { linear, area, nearest };

/// Scales a grey or RGBA picture to the size of `out`. `area` is linear unless neither side grows.
void resize(const ImageView& in, const ImageView& out, ResizeFilter filter, const Executor& on);

namespace cuda {
void resize(const ImageView& in, const ImageView& out, ResizeFilter filter, CudaStream stream);
}

}  // namespace camlane::kernels
