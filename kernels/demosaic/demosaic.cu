#include "kernels/demosaic/bayer.hpp"
#include "kernels/demosaic/demosaic.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

struct FromBayer {
  /// A quad's samples in one row, with a neighbour on each side.
  using Samples = std::array<int, 6>;

  Plane in;
  Size size;
  BayerPattern pattern;

  __device__ __forceinline__ Samples load(int x, int y, int count) const {
    const std::uint32_t word = load_words<1>(in.row(y) + x, count)[0];
    const auto left = static_cast<int>(load_pixel<1>(in, neighbour_before(x, size.width), y));
    const auto right = static_cast<int>(load_pixel<1>(in, neighbour_after(x + count - 1, size.width), y));
    Samples samples = {left, 0, 0, 0, 0, right};
    // A row's last quad may be short, and its neighbour then follows its last sample.
#pragma unroll
    for (int i = 0; i < 4; ++i) samples[i + 1] = i < count ? channel(word, i) : right;
    return samples;
  }

  __device__ Quad operator()(int x, int y, int count) const {
    const Samples above = load(x, neighbour_before(y, size.height), count);
    const Samples here = load(x, y, count);
    const Samples below = load(x, neighbour_after(y, size.height), count);
    Quad quad;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const BayerSums sums = {here[i + 1], here[i] + here[i + 2], above[i + 1] + below[i + 1],
                              above[i] + below[i] + above[i + 2] + below[i + 2]};
      quad[i] = bayer_pixel(sums, pattern.has_red(y), pattern.is_green(x + i, y));
    }
    return quad;
  }
};

}  // namespace

void demosaic(const ImageView& in, const ImageView& out, CudaStream stream) {
  launch_quads<4>(FromBayer{in.plane(), in.format.size(), BayerPattern(in.format.pixel)}, out, stream);
}

}  // namespace camlane::kernels::cuda
