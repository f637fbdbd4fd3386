#include "kernels/launch.cuh"
#include "kernels/remap/remap.hpp"

namespace camlane::kernels::cuda {
namespace {

template <class Pixel>
struct Remapped {
  Plane in;
  Size in_size;
  const MapPoint* map;
  int map_width;
  __device__ std::uint32_t operator()(int x, int y) const {
    return remap_pixel<Pixel>(in, in_size, map[y * map_width + x]);
  }
};

}  // namespace

void remap(const ImageView& in, const ImageView& out, const MapPoint* map, CudaStream stream) {
  if (in.is_gray())
    return launch_pixels<1>(Remapped<std::uint8_t>{in.plane(), in.format.size(), map, out.width()}, out,
                            stream);
  launch_pixels<4>(Remapped<std::uint32_t>{in.plane(), in.format.size(), map, out.width()}, out, stream);
}

}  // namespace camlane::kernels::cuda
