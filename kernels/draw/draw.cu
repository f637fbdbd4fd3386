#include "kernels/draw/draw.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

struct Filled {
  Fill pattern;
  __device__ std::uint32_t operator()(int x, int y) const { return fill_pixel(pattern, x, y); }
};

struct Stamped {
  Plane mask;
  Plane picture;
  __device__ std::uint32_t operator()(int x, int y) const {
    return stamp_pixel(picture.row<std::uint32_t>(y)[x], load_pixel<1>(mask, x, y));
  }
};

}  // namespace

void fill(const ImageView& out, Fill pattern, CudaStream stream) {
  if (out.is_gray()) return launch_pixels<1>(Filled{pattern}, out, stream);
  launch_pixels<4>(Filled{pattern}, out, stream);
}

void stamp(const ImageView& mask, const ImageView& picture, CudaStream stream) {
  launch_pixels<4, 1>(Stamped{mask.plane(), picture.plane()}, picture, stream);
}

}  // namespace camlane::kernels::cuda
