#include "kernels/launch.cuh"
#include "kernels/resize/axis.hpp"
#include "kernels/resize/resize.hpp"

namespace camlane::kernels::cuda {
namespace {

template <int kChannels, ResizeFilter kFilter>
struct Resampled {
  Plane in;
  ResizeAxis across;
  ResizeAxis down;
  float area_scale;

  __device__ std::uint32_t operator()(int x, int y) const {
    if constexpr (kFilter == ResizeFilter::nearest)
      return load_pixel<kChannels>(in, across.nearest(x), down.nearest(y));
    if constexpr (kFilter == ResizeFilter::linear) return linear(across.linear(x), down.linear(y));
    return area(across.area(x), down.area(y));
  }

  __device__ std::uint32_t linear(ResizeAxis::Pair x, ResizeAxis::Pair y) const {
    const std::uint32_t upper_left = load_pixel<kChannels>(in, x.first, y.first);
    const std::uint32_t upper_right = load_pixel<kChannels>(in, x.second, y.first);
    const std::uint32_t lower_left = load_pixel<kChannels>(in, x.first, y.second);
    const std::uint32_t lower_right = load_pixel<kChannels>(in, x.second, y.second);
    // Two 12-bit weights make one dot product per channel and row, and the second pass still fits a word.
    const std::uint32_t right = (x.weight + 8) >> 4;
    const std::uint32_t weights = right << 16 | (4096 - right);
    const std::uint32_t lower = (y.weight + 8) >> 4;
    Quad result = {};
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      const unsigned order = c < 2 ? kBytes<0, 4, 1, 5> : kBytes<2, 6, 3, 7>;
      const std::uint32_t above = __byte_perm(upper_left, upper_right, order);
      const std::uint32_t below = __byte_perm(lower_left, lower_right, order);
      const auto dot = [&](std::uint32_t pairs) {
        return c % 2 == 0 ? __dp2a_lo(weights, pairs, 0U) : __dp2a_hi(weights, pairs, 0U);
      };
      result[c] = dot(above) * (4096 - lower) + (dot(below) * lower + (1U << 23));
    }
    return __byte_perm(__byte_perm(result[0], result[1], kBytes<3, 7>),
                       __byte_perm(result[2], result[3], kBytes<3, 7>), kLowHalves);
  }

  __device__ std::uint32_t area(ResizeAxis::Span x, ResizeAxis::Span y) const {
    std::array<float, kChannels> sums = {};
    // Four taps at a time are read before any is used. Those past the end weigh nothing.
    for (int top = y.first; top <= y.last; top += 2) {
      for (int left = x.first; left <= x.last; left += 2) {
#pragma unroll
        for (int tap = 0; tap < 4; ++tap) {
          const int column = left + tap % 2;
          const int row = top + tap / 2;
          const std::uint32_t pixel = load_pixel<kChannels>(in, min(column, x.last), min(row, y.last));
          const float share =
              (column > x.last ? 0.0F : x.share(column)) * (row > y.last ? 0.0F : y.share(row));
#pragma unroll
          for (int c = 0; c < kChannels; ++c) sums[c] = fmaf(share, channel_as_float(pixel, c), sums[c]);
        }
      }
    }
    Quad result = {};
#pragma unroll
    for (int c = 0; c < kChannels; ++c) result[c] = round_to_low_byte(fminf(sums[c] * area_scale, 255.0F));
    return pack_low_bytes(result);
  }
};

/// Area for colour at a whole ratio, where every tap weighs the same and two channels add in one word.
template <int kRatio>
struct BoxMean {
  Plane in;

  __device__ std::uint32_t operator()(int x, int y) const {
    std::uint32_t even = 0;
    std::uint32_t odd = 0;
#pragma unroll
    for (int tap = 0; tap < kRatio * kRatio; ++tap) {
      const std::uint32_t pixel = load_pixel<4>(in, kRatio * x + tap % kRatio, kRatio * y + tap / kRatio);
      even += __byte_perm(pixel, 0, kEvenBytes);
      odd += __byte_perm(pixel, 0, kOddBytes);
    }
    const auto mean = [](std::uint32_t sum) { return (sum + kRatio * kRatio / 2) / (kRatio * kRatio); };
    return pack_low_bytes({mean(even & 0xFFFFU), mean(odd & 0xFFFFU), mean(even >> 16), mean(odd >> 16)});
  }
};

template <ResizeFilter kFilter>
void launch_resize(const ImageView& in, const ImageView& out, CudaStream stream) {
  const ResizeAxis across(in.width(), out.width());
  const ResizeAxis down(in.height(), out.height());
  const float area_scale = 1 / (across.step() * down.step());
  constexpr int kRows = kFilter == ResizeFilter::area ? 1 : 4;
  if (in.is_gray())
    return launch_pixels<1, kRows>(Resampled<1, kFilter>{in.plane(), across, down, area_scale}, out, stream);
  launch_pixels<4, kRows>(Resampled<4, kFilter>{in.plane(), across, down, area_scale}, out, stream);
}

}  // namespace

void resize(const ImageView& in, const ImageView& out, ResizeFilter filter, CudaStream stream) {
  const auto is_box = [&](int ratio) {
    return filter == ResizeFilter::area && !in.is_gray() &&
           in.format.size() == Size{ratio * out.width(), ratio * out.height()};
  };
  if (is_box(3)) return launch_pixels<4, 1>(BoxMean<3>{in.plane()}, out, stream);
  if (is_box(4)) return launch_pixels<4, 1>(BoxMean<4>{in.plane()}, out, stream);
  switch (filter) {
    case ResizeFilter::linear: return launch_resize<ResizeFilter::linear>(in, out, stream);
    case ResizeFilter::area: return launch_resize<ResizeFilter::area>(in, out, stream);
    case ResizeFilter::nearest: return launch_resize<ResizeFilter::nearest>(in, out, stream);
  }
}

}  // namespace camlane::kernels::cuda
