#include <algorithm>
#include <cstring>

#include "kernels/orient/orient.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/orient/orient_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {

template <class Pixel>
void mirror_rows(const ImageView& in, const ImageView& out, Orientation orientation, int begin, int end) {
  const int width = out.width();
  for (int y = begin; y < end; ++y) {
    const Pixel* HWY_RESTRICT from = in.plane().row<Pixel>(orientation.mirror_y ? out.height() - 1 - y : y);
    Pixel* HWY_RESTRICT to = out.plane().row<Pixel>(y);
    if (orientation.mirror_x) {
      for (int x = 0; x < width; ++x) to[x] = from[width - 1 - x];
    } else {
      std::memcpy(to, from, width * sizeof(Pixel));
    }
  }
}

template <class Pixel>
void transpose_rows(const ImageView& in, const ImageView& out, Orientation orientation, int begin, int end) {
  // Narrow strips keep the input lines that they read in the cache.
  constexpr int kStrip = 32;
  const Plane from = in.plane();
  const auto [width, height] = out.format.size();
  for (int left = 0; left < width; left += kStrip) {
    for (int y = begin; y < end; ++y) {
      auto* to = out.plane().row<Pixel>(y);
      const int column = orientation.mirror_y ? height - 1 - y : y;
      for (int x = left; x < std::min(left + kStrip, width); ++x) {
        to[x] = from.row<Pixel>(orientation.mirror_x ? width - 1 - x : x)[column];
      }
    }
  }
}

void orient_rows(const ImageView& in, const ImageView& out, Orientation orientation, int begin, int end) {
  const auto transpose = in.is_gray() ? transpose_rows<std::uint8_t> : transpose_rows<std::uint32_t>;
  const auto mirror = in.is_gray() ? mirror_rows<std::uint8_t> : mirror_rows<std::uint32_t>;
  const auto rows = orientation.transpose ? transpose : mirror;
  rows(in, out, orientation, begin, end);
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(orient_rows);

void orient(const ImageView& in, const ImageView& out, Orientation orientation, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::orient(in, out, orientation, on.stream))
  on.for_bands(out.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(orient_rows)(in, out, orientation, begin, end);
  });
}

}  // namespace camlane::kernels
#endif
