#include "kernels/bilateral/symmetric.cuh"
#include "kernels/bilateral/unrolled.cuh"

namespace camlane::kernels::cuda {
namespace {

std::uint32_t twin_halves(float value) {
  const std::uint32_t bits = static_cast<__half_raw>(__float2half_rn(value)).x;
  return bits | bits << 16;
}

/// The shapes that `camlane bench --variants` found fastest.
template <int kChannels, int kRadius, bool kSquare>
constexpr auto chosen_shape() {
  if constexpr (kChannels == 1) {
    return UnrolledShape<1, kRadius, kSquare, Fetch::shared, 32, 4, 4, (kRadius > 4 || kSquare)>{};
  } else if constexpr (kRadius == 1) {
    return UnrolledShape<4, 1, kSquare, Fetch::global, 128, 1, 4, false>{};
  } else if constexpr (kRadius == 2) {
    return UnrolledShape<4, 2, kSquare, Fetch::shared, 32, 4, 6, kSquare>{};
  } else {
    return UnrolledShape<4, kRadius, kSquare, Fetch::unpacked, 32, 4, 4, (kRadius > 4 || kSquare)>{};
  }
}

template <int kChannels, bool kSquare, int kRadius>
void launch_for_radius(const ImageView& in, const ImageView& out, const BilateralParams& params,
                       CudaStream stream) {
  if constexpr (kRadius == 0) {
    bilateral_looped(in, out, params, stream);
  } else if (params.radius() == kRadius) {
    const UnrolledArguments arguments = unrolled_arguments(in, out, params);
    // Beyond these radii its code outgrows the instruction cache, and it gains nothing.
    if constexpr (kChannels == 4 && !kSquare && kRadius >= 2 && kRadius <= 5) {
      if (gpu_suits_symmetric<kRadius>()) return launch_symmetric<kRadius>(arguments, stream);
    }
    launch_unrolled<decltype(chosen_shape<kChannels, kRadius, kSquare>())>(arguments, stream);
  } else {
    launch_for_radius<kChannels, kSquare, kRadius - 1>(in, out, params, stream);
  }
}

template <int kChannels>
void launch_for_window(const ImageView& in, const ImageView& out, const BilateralParams& params,
                       CudaStream stream) {
  // Larger squares have enough taps to run well in the looped kernel.
  constexpr int kMaxSquareRadius = 4;
  if (params.is_square())
    return launch_for_radius<kChannels, true, kMaxSquareRadius>(in, out, params, stream);
  launch_for_radius<kChannels, false, kMaxUnrolledRadius>(in, out, params, stream);
}

}  // namespace

UnrolledArguments unrolled_arguments(const ImageView& in, const ImageView& out,
                                     const BilateralParams& params) {
  UnrolledArguments arguments{in.plane(), out.plane(), in.format.size(), 0, params.color_scale(), 0, 0, {}};
  const float rounded_scale = __half2float(__float2half_rn(arguments.color_scale));
  arguments.half_scale = twin_halves(rounded_scale);
  arguments.half_offset = twin_halves(-kCountingHalf * rounded_scale);
  const float exponent = params.space_exponent();
  for (int dx = 0; dx <= params.radius(); ++dx) {
    for (int dy = 0; dy <= dx; ++dy) {
      const float term = exponent * static_cast<float>(dx * dx + dy * dy);
      arguments.space[dx][dy] = in.is_gray() ? std::bit_cast<std::uint32_t>(term) : twin_halves(term);
      arguments.space[dy][dx] = arguments.space[dx][dy];
    }
  }
  return arguments;
}

void bilateral(const ImageView& in, const ImageView& out, const BilateralParams& params, CudaStream stream) {
  if (std::min(in.width(), in.height()) <= params.radius()) return bilateral_looped(in, out, params, stream);
  if (in.is_gray()) return launch_for_window<1>(in, out, params, stream);
  launch_for_window<4>(in, out, params, stream);
}

}  // namespace camlane::kernels::cuda
