#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// One frame of a series of one size.
struct DenoiseJob {
  /// `denoise_memory_bytes` that the executor can reach, kept from one frame to the next.
  std::uint8_t* memory = nullptr;
  /// Counts the frames since the series began. At 0 the memory may hold anything.
  std::int64_t age = 0;
  /// The noise in levels, or 0 to have it estimated.
  float sigma = 0;
};

std::size_t denoise_memory_bytes(Size size);

/// Averages a grey or RGBA picture with those before it, along its motion, and then with its neighbours as
/// far as it is still noisy. Alpha stays as it is.
void denoise(const ImageView& in, const ImageView& out, const DenoiseJob& job, const Executor& on);

namespace cuda {
void denoise(const ImageView& in, const ImageView& out, const DenoiseJob& job, CudaStream stream);
}

}  // namespace camlane::kernels
