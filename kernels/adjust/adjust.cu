#include "kernels/adjust/adjust.hpp"
#include "kernels/fast_math.cuh"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

/// The hardware's logarithm and exponential take the place of a table, which each block would have to load.
template <int kChannels, bool kCurved>
struct Adjusted {
  explicit Adjusted(const Adjustment& adjustment)
      : exponent(1 / adjustment.gamma), saturation(adjustment.saturation) {
    for (int c = 0; c < 3; ++c)
      scale[c] = (kChannels == 1 ? adjustment.gray_gain() : adjustment.gain[c]) / 255;
  }

  /// From 0 to 1.
  __device__ float curved(std::uint32_t pixel, int c) const {
    const float linear = __saturatef(scale[c] * channel_as_float(pixel, c));
    return kCurved ? fast_exp2(exponent * fast_log2(linear)) : linear;
  }

  __device__ std::uint32_t adjusted(std::uint32_t pixel) const {
    if constexpr (kChannels == 1) {
      return round_to_low_byte(255 * curved(pixel, 0));
    } else {
      const std::array<float, 3> rgb = {curved(pixel, 0), curved(pixel, 1), curved(pixel, 2)};
      const float gray = (1 - saturation) * Adjustment::luma(rgb[0], rgb[1], rgb[2]);
      const auto byte = [&](int c) {
        return round_to_low_byte(255 * __saturatef(gray + saturation * rgb[c]));
      };
      return pack_low_bytes({byte(0), byte(1), byte(2), pixel >> 24});
    }
  }

  __device__ Quad operator()(const Quad& quad) const {
    return {adjusted(quad[0]), adjusted(quad[1]), adjusted(quad[2]), adjusted(quad[3])};
  }

  std::array<float, 3> scale;
  float exponent;
  float saturation;
};

template <int kChannels>
void launch_adjust(const ImageView& in, const ImageView& out, const Adjustment& adjustment,
                   CudaStream stream) {
  const ReadQuad<kChannels> original = {in.plane()};
  if (adjustment.gamma == 1)
    return launch_quads<kChannels>(original, out, stream, Adjusted<kChannels, false>(adjustment));
  launch_quads<kChannels>(original, out, stream, Adjusted<kChannels, true>(adjustment));
}

}  // namespace

void adjust(const ImageView& in, const ImageView& out, const Adjustment& adjustment, CudaStream stream) {
  if (in.is_gray()) return launch_adjust<1>(in, out, adjustment, stream);
  launch_adjust<4>(in, out, adjustment, stream);
}

}  // namespace camlane::kernels::cuda
