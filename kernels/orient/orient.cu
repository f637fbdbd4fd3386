#include "kernels/launch.cuh"
#include "kernels/orient/orient.hpp"

namespace camlane::kernels::cuda {
namespace {

template <int kChannels>
struct Mirrored {
  Plane in;
  Size size;
  Orientation orientation;

  __device__ Quad operator()(int x, int y, int count) const {
    if (orientation.mirror_y) y = size.height - 1 - y;
    if (!orientation.mirror_x) return load_quad<kChannels>(in, x, y, count);
    if (count == 4) {
      const Quad quad = load_quad<kChannels>(in, size.width - 4 - x, y, 4);
      return {quad[3], quad[2], quad[1], quad[0]};
    }
    Quad quad;
#pragma unroll
    for (int i = 0; i < 4; ++i) quad[i] = load_pixel<kChannels>(in, max(size.width - 1 - x - i, 0), y);
    return quad;
  }
};

/// A thread's eight rows are one 32-byte sector of the input, so no tile is needed.
template <int kChannels>
struct Transposed {
  Plane in;
  Size size;
  Orientation orientation;

  __device__ std::uint32_t operator()(int x, int y) const {
    return load_pixel<kChannels>(in, orientation.mirror_y ? size.height - 1 - y : y,
                                 orientation.mirror_x ? size.width - 1 - x : x);
  }
};

template <int kChannels>
void launch_orient(const ImageView& in, const ImageView& out, Orientation orientation, CudaStream stream) {
  if (orientation.transpose) {
    return launch_pixels<kChannels, 8>(Transposed<kChannels>{in.plane(), out.format.size(), orientation}, out,
                                       stream);
  }
  launch_quads<kChannels>(Mirrored<kChannels>{in.plane(), out.format.size(), orientation}, out, stream);
}

}  // namespace

void orient(const ImageView& in, const ImageView& out, Orientation orientation, CudaStream stream) {
  if (in.is_gray()) return launch_orient<1>(in, out, orientation, stream);
  launch_orient<4>(in, out, orientation, stream);
}

}  // namespace camlane::kernels::cuda
