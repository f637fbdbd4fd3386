#include "kernels/guides/strokes.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

struct Guided {
  Plane in;
  const Place* places;
  int pitch;
  Guides guides;

  __device__ std::uint32_t operator()(int x, int y) const {
    const std::uint32_t pixel = load_pixel<4>(in, x, y);
    const Place* at = places + y * pitch + x;
    return is_in_reach(guides, *at) ? with_guides(pixel, guides, at, pitch) : pixel;
  }
};

}  // namespace

void draw_guides(const ImageView& in, const ImageView& out, const Place* places, const Guides& guides,
                 CudaStream stream) {
  launch_pixels<4, 2>(Guided{in.plane(), places, in.width() + 1, guides}, out, stream);
}

}  // namespace camlane::kernels::cuda
