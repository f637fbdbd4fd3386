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

// A warp reads four rows of 128 bytes at a time, and writes eight of 64.
constexpr int kSquaresAcross = 8;
constexpr int kSquaresDown = 8;

/// A thread turns a square of 4x4 pixels in its registers.
template <int kChannels>
__global__ void __launch_bounds__(kSquaresAcross* kSquaresDown)
    transpose_kernel(const __grid_constant__ Mirrored<kChannels> read, Plane out) {
  const int x = 4 * (blockIdx.x * kSquaresAcross + threadIdx.x);
  const int y = 4 * (blockIdx.y * kSquaresDown + threadIdx.y);
  const Size square = {min(4, read.size.width - x), min(4, read.size.height - y)};
  if (square.width <= 0 || square.height <= 0) return;
  std::array<Quad, 4> rows;
#pragma unroll
  for (int i = 0; i < 4; ++i) rows[i] = read(x, y + min(i, square.height - 1), square.width);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < square.width)
      store_quad<kChannels>(out, y, x + i, square.height, {rows[0][i], rows[1][i], rows[2][i], rows[3][i]});
  }
}

template <int kChannels>
void launch_orient(const ImageView& in, const ImageView& out, Orientation orientation, CudaStream stream) {
  if (!orientation.transpose)
    return launch_quads<kChannels>(Mirrored<kChannels>{in.plane(), in.format.size(), orientation}, out,
                                   stream);
  // What is mirrored after transposing is mirrored the other way before it.
  const Orientation before = {.mirror_x = orientation.mirror_y, .mirror_y = orientation.mirror_x};
  const dim3 grid(blocks_for(in.width(), 4 * kSquaresAcross), blocks_for(in.height(), 4 * kSquaresDown));
  launch(transpose_kernel<kChannels>, grid, dim3(kSquaresAcross, kSquaresDown), 0, stream,
         Mirrored<kChannels>{in.plane(), in.format.size(), before}, out.plane());
}

}  // namespace

void orient(const ImageView& in, const ImageView& out, Orientation orientation, CudaStream stream) {
  if (in.is_gray()) return launch_orient<1>(in, out, orientation, stream);
  launch_orient<4>(in, out, orientation, stream);
}

}  // namespace camlane::kernels::cuda
