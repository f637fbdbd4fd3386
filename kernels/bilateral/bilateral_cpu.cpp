#include <cstring>

#include "kernels/bilateral/bilateral.hpp"
#include "kernels/pixel.hpp"
#include "kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bilateral/bilateral_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using FloatVector = decltype(hn::Zero(Floats()));

/// Floats from 512 up count in 16384ths, so with this added, an exponent's bits are nearly those of its
/// power.
constexpr float kExponentBias = 512 + 127;
/// Moves those 14 bits of fraction to the top of a float's 23.
constexpr int kFractionShift = 23 - 14;
constexpr int kMantissaBits = 0x007FFFFF;
constexpr int kBitsOfOne = 0x3F800000;
/// A fit of 2^(m - 1) / m for m from 1 to 2, highest power first.
constexpr std::array kBend = {0.2337067F, -0.6942360F, 1.4570882F};

/// 2^x for a biased x <= 0, good to 0.35%, which moves no mean by half a level. It beats gathering from a
/// table.
HWY_INLINE FloatVector power_of_two(FloatVector biased) {
  const Floats f;
  // The floor keeps the products clear of subnormal numbers, which are slow.
  const auto bits =
      hn::ShiftLeft<kFractionShift>(hn::BitCast(Ints(), hn::Max(biased, hn::Set(f, kExponentBias - 60))));
  // They give a straight line between whole powers, which a parabola in the mantissa bends.
  const auto mantissa =
      hn::BitCast(f, hn::Or(hn::And(bits, hn::Set(Ints(), kMantissaBits)), hn::Set(Ints(), kBitsOfOne)));
  const auto slope = hn::MulAdd(mantissa, hn::Set(f, kBend[0]), hn::Set(f, kBend[1]));
  return hn::Mul(hn::BitCast(f, bits), hn::MulAdd(mantissa, slope, hn::Set(f, kBend[2])));
}

/// Splits a row into scaled float planes, `stride` apart, with mirrored margins.
template <int kColors>
void unpack_row(const ImageView& in, int y, int radius, float scale, std::ptrdiff_t stride,
                float* HWY_RESTRICT out) {
  using Pixel = std::conditional_t<kColors == 3, std::uint32_t, std::uint8_t>;
  const Pixel* HWY_RESTRICT from = in.plane().row<Pixel>(reflect(y, in.height()));
  const int width = in.width();
  for (int c = 0; c < kColors; ++c) {
    float* to = out + c * stride + radius;
    for (int x = 0; x < width; ++x) to[x] = scale * static_cast<float>(channel(from[x], c));
    for (int x = 1; x <= radius; ++x) {
      to[-x] = to[reflect(-x, width)];
      to[width - 1 + x] = to[reflect(width - 1 + x, width)];
    }
  }
}

/// Filters one vector of pixels. `offsets` lead from `centre` to the other taps.
template <int kColors>
HWY_INLINE auto filter_vector(const float* centre, std::ptrdiff_t stride, const std::ptrdiff_t* offsets,
                              const float* space, int taps, float unscale) {
  const Floats f;
  constexpr int kGreen = kColors == 3 ? 1 : 0;
  const auto red = hn::LoadU(f, centre);
  const auto green = hn::LoadU(f, centre + kGreen * stride);
  const auto blue = hn::LoadU(f, centre + 2 * kGreen * stride);
  auto red_sum = red;
  auto green_sum = green;
  auto blue_sum = blue;
  auto weights = hn::Set(f, 1.0F);
  for (int tap = 0; tap < taps; ++tap) {
    const float* at = centre + offsets[tap];
    const auto r = hn::LoadU(f, at);
    const auto g = hn::LoadU(f, at + kGreen * stride);
    const auto b = hn::LoadU(f, at + 2 * kGreen * stride);
    auto distance = hn::Sub(r, red);
    if constexpr (kColors == 3)
      distance = hn::Add(hn::Abs(distance), hn::Add(hn::AbsDiff(g, green), hn::AbsDiff(b, blue)));
    const auto weight = power_of_two(hn::NegMulAdd(distance, distance, hn::Set(f, space[tap])));
    red_sum = hn::MulAdd(weight, r, red_sum);
    green_sum = hn::MulAdd(weight, g, green_sum);
    blue_sum = hn::MulAdd(weight, b, blue_sum);
    weights = hn::Add(weights, weight);
  }
  const auto scale = hn::Div(hn::Set(f, unscale), weights);
  const auto first = hn::NearestInt(hn::Mul(red_sum, scale));
  if constexpr (kColors == 1) return first;
  return hn::Or(first, hn::Or(hn::ShiftLeft<8>(hn::NearestInt(hn::Mul(green_sum, scale))),
                              hn::ShiftLeft<16>(hn::NearestInt(hn::Mul(blue_sum, scale)))));
}

template <int kColors>
void filter_band(const ImageView& in, const ImageView& out, const BilateralParams& params, int begin,
                 int end) {
  const int radius = params.radius();
  const int window = 2 * radius + 1;
  const int width = in.width();
  const int lanes = static_cast<int>(hn::Lanes(Floats()));
  const float scale = params.color_scale();
  const float space_exponent = params.space_exponent();
  const std::ptrdiff_t stride = width + 2 * radius + lanes;
  // A ring of the rows that the window covers.
  auto* ring = scratch<float, 0>(window * kColors * stride);
  const auto ring_row = [&](int y) { return ring + (y + radius) % window * kColors * stride; };
  auto* space = scratch<float, 1>(window * window);
  auto* offsets = scratch<std::ptrdiff_t>(window * window);
  auto* result = scratch<std::int32_t>(width);

  for (int y = begin - radius; y < begin + radius; ++y)
    unpack_row<kColors>(in, y, radius, scale, stride, ring_row(y));
  for (int y = begin; y < end; ++y) {
    unpack_row<kColors>(in, y + radius, radius, scale, stride, ring_row(y + radius));
    int taps = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
      const int reach = window_reach(radius, dy, params.is_square());
      for (int dx = -reach; dx <= reach; ++dx) {
        offsets[taps] = ring_row(y + dy) - ring_row(y) + dx;
        space[taps] = kExponentBias + space_exponent * static_cast<float>(dx * dx + dy * dy);
        if (dx != 0 || dy != 0) ++taps;
      }
    }
    const float* centre = ring_row(y) + radius;
    for (int x = 0; x < width; x += lanes) {
      hn::StoreU(filter_vector<kColors>(centre + x, stride, offsets, space, taps, 1 / scale), Ints(),
                 result + x);
    }
    if constexpr (kColors == 3) {
      const auto* original = in.plane().row<std::uint32_t>(y);
      auto* to = out.plane().row<std::uint32_t>(y);
      for (int x = 0; x < width; ++x) to[x] = static_cast<std::uint32_t>(result[x]) | (original[x] & kOpaque);
    } else {
      std::copy_n(result, width, out.plane().row(y));
    }
  }
}

void bilateral_rows(const ImageView& in, const ImageView& out, const BilateralParams& params, int begin,
                    int end) {
  if (in.is_gray()) return filter_band<1>(in, out, params, begin, end);
  filter_band<3>(in, out, params, begin, end);
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(bilateral_rows);

void bilateral(const ImageView& in, const ImageView& out, const BilateralParams& params, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::bilateral(in, out, params, on.stream))
  on.for_bands(in.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(bilateral_rows)(in, out, params, begin, end);
  });
}

}  // namespace camlane::kernels
#endif
