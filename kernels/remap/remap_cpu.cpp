#include "kernels/remap/remap.hpp"

namespace camlane::kernels {
namespace {

template <class Pixel>
void remap_rows(const ImageView& in, const ImageView& out, const MapPoint* map, int begin, int end) {
  const Plane from = in.plane();
  const Size size = in.format.size();
  const int width = out.width();
  for (int y = begin; y < end; ++y) {
    auto* to = out.plane().row<Pixel>(y);
    for (int x = 0; x < width; ++x)
      to[x] = static_cast<Pixel>(remap_pixel<Pixel>(from, size, map[y * width + x]));
  }
}

}  // namespace

void remap(const ImageView& in, const ImageView& out, const MapPoint* map, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::remap(in, out, map, on.stream))
  const auto rows = in.is_gray() ? remap_rows<std::uint8_t> : remap_rows<std::uint32_t>;
  on.for_bands(out.height(), [&](int begin, int end) { rows(in, out, map, begin, end); });
}

}  // namespace camlane::kernels
