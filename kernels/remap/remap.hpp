#pragma once

#include "kernels/executor.hpp"
#include "kernels/pixel.hpp"

namespace camlane::kernels {

/// A place in the input, in 256ths of a pixel.
struct alignas(8) MapPoint {
  int x;
  int y;
};

/// Samples a grey or RGBA picture bilinearly at one point per output pixel, row after row. Outside it is
/// black.
void remap(const ImageView& in, const ImageView& out, const MapPoint* map, const Executor& on);

template <class Pixel>
CAMLANE_HOST_DEVICE std::uint32_t remap_pixel(const Plane& in, Size size, MapPoint at) {
  const auto read = [&](int x, int y) -> std::uint32_t {
    return x >= 0 && y >= 0 && x < size.width && y < size.height ? in.row<Pixel>(y)[x] : kOpaque;
  };
  const int x = at.x >> 8;
  const int y = at.y >> 8;
  return mix(mix(read(x, y), read(x + 1, y), at.x & 255), mix(read(x, y + 1), read(x + 1, y + 1), at.x & 255),
             at.y & 255);
}

namespace cuda {
void remap(const ImageView& in, const ImageView& out, const MapPoint* map, CudaStream stream);
}

}  // namespace camlane::kernels
