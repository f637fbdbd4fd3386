#pragma once

#include <span>

#include "kernels/image.hpp"

namespace camlane::kernels {

/// What `denoise` gives for the last of a series of frames. A `sigma` of 0 is estimated.
void denoise_by_definition(std::span<const ImageView> frames, const ImageView& out, double sigma);

}  // namespace camlane::kernels
