#include "kernels/draw/draw.hpp"

namespace camlane::kernels {
namespace {

template <class Pixel>
void fill_rows(const ImageView& out, Fill pattern, int begin, int end) {
  const int width = out.width();
  for (int y = begin; y < end; ++y) {
    auto* to = out.plane().row<Pixel>(y);
    for (int x = 0; x < width; ++x) to[x] = static_cast<Pixel>(fill_pixel(pattern, x, y));
  }
}

}  // namespace

void fill(const ImageView& out, Fill pattern, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::fill(out, pattern, on.stream))
  const auto rows = out.is_gray() ? fill_rows<std::uint8_t> : fill_rows<std::uint32_t>;
  on.for_bands(out.height(), [&](int begin, int end) { rows(out, pattern, begin, end); });
}

void stamp(const ImageView& mask, const ImageView& picture, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::stamp(mask, picture, on.stream))
  for (int y = 0; y < picture.height(); ++y) {
    auto* row = picture.plane().row<std::uint32_t>(y);
    for (int x = 0; x < picture.width(); ++x) row[x] = stamp_pixel(row[x], mask.plane().row(y)[x]);
  }
}

}  // namespace camlane::kernels
