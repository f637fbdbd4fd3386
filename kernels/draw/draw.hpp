#pragma once

#include "kernels/executor.hpp"
#include "kernels/pixel.hpp"

namespace camlane::kernels {

enum class Fill { black, hatch };

/// Covers a grey or RGBA picture.
void fill(const ImageView& out, Fill pattern, const Executor& on);

/// Draws a grey `mask` as white on a darkened ground, over an RGBA picture of its size.
void stamp(const ImageView& mask, const ImageView& picture, const Executor& on);

CAMLANE_HOST_DEVICE std::uint32_t fill_pixel(Fill pattern, int x, int y) {
  return pattern == Fill::hatch ? hatch_pixel(x, y) : kOpaque;
}

CAMLANE_HOST_DEVICE std::uint32_t stamp_pixel(std::uint32_t under, std::uint32_t ink) {
  return mix(mix(under, kOpaque, 170), 0xFFFFFFFFU, ink + ink / 128);
}

namespace cuda {
void fill(const ImageView& out, Fill pattern, CudaStream stream);
void stamp(const ImageView& mask, const ImageView& picture, CudaStream stream);
}  // namespace cuda

}  // namespace camlane::kernels
