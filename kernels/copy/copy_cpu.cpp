#include <cstring>

#include "kernels/copy/copy.hpp"

namespace camlane::kernels {

void copy(const ImageView& in, const ImageView& out, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::copy(in, out, on.stream))
  for (int plane = 0; plane < plane_count(in.format.pixel); ++plane) {
    const Size extent = plane_extent(in.format, plane);
    const Plane& from = in.planes[plane];
    const Plane& to = out.planes[plane];
    on.for_bands(extent.height, [&](int begin, int end) {
      if (from.pitch == extent.width && to.pitch == extent.width) {
        std::memcpy(to.row(begin), from.row(begin), static_cast<std::size_t>(end - begin) * to.pitch);
        return;
      }
      for (int y = begin; y < end; ++y) std::memcpy(to.row(y), from.row(y), extent.width);
    });
  }
}

void transfer(const ImageView& in, const ImageView& out, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::transfer(in, out, on.stream))
  copy(in, out, on);
}

void crop(const ImageView& in, const ImageView& out, int x, int y, const Executor& on) {
  const ImageView part = in.region({x, y, out.width(), out.height()});
  CAMLANE_RETURN_IF_CUDA(on, cuda::crop(part, out, on.stream))
  copy(part, out, on);
}

}  // namespace camlane::kernels
