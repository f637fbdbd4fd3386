#include "kernels/demosaic/bayer.hpp"
#include "kernels/demosaic/demosaic.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/demosaic/demosaic_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {

struct BayerRows {
  const std::uint8_t* above;
  const std::uint8_t* here;
  const std::uint8_t* below;
};

HWY_INLINE BayerSums sums_at(const BayerRows rows, std::ptrdiff_t left, std::ptrdiff_t x,
                             std::ptrdiff_t right) {
  return {rows.here[x], rows.here[left] + rows.here[right], rows.above[x] + rows.below[x],
          rows.above[left] + rows.below[left] + rows.above[right] + rows.below[right]};
}

/// `first_green` is 0 or 1.
template <bool kHasRed>
void bayer_row(const BayerRows rows, std::uint32_t* HWY_RESTRICT out, int width, int first_green) {
  // Pairs that start at a green sample leave the loop nothing to choose.
  const int first = 2 - first_green;
  const std::ptrdiff_t pairs = width > first ? (width - 1 - first) / 2 : 0;
  for (std::ptrdiff_t i = 0; i < pairs; ++i) {
    const std::ptrdiff_t x = first + 2 * i;
    out[x] = bayer_pixel(sums_at(rows, x - 1, x, x + 1), kHasRed, true);
    out[x + 1] = bayer_pixel(sums_at(rows, x, x + 1, x + 2), kHasRed, false);
  }
  const auto near_border = [&](int x) HWY_ATTR {
    const BayerSums sums = sums_at(rows, neighbour_before(x, width), x, neighbour_after(x, width));
    out[x] = bayer_pixel(sums, kHasRed, (x & 1) == first_green);
  };
  for (int x = 0; x < first && x < width; ++x) near_border(x);
  for (int x = first + 2 * static_cast<int>(pairs); x < width; ++x) near_border(x);
}

void demosaic_rows(const ImageView& in, const ImageView& out, int begin, int end) {
  const BayerPattern pattern(in.format.pixel);
  for (int y = begin; y < end; ++y) {
    const BayerRows rows = {in.plane().row(neighbour_before(y, in.height())), in.plane().row(y),
                            in.plane().row(neighbour_after(y, in.height()))};
    const auto row = pattern.has_red(y) ? bayer_row<true> : bayer_row<false>;
    row(rows, out.plane().row<std::uint32_t>(y), in.width(), pattern.is_green(0, y) ? 0 : 1);
  }
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(demosaic_rows);

void demosaic(const ImageView& in, const ImageView& out, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::demosaic(in, out, on.stream))
  on.for_bands(in.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(demosaic_rows)(in, out, begin, end);
  });
}

}  // namespace camlane::kernels
#endif
