#include <algorithm>

#include "kernels/add/add.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

/// `kRoom` is kept small for the usual counts, since a launch pays for each byte of its arguments.
template <int kRoom>
struct WeightedSum {
  explicit WeightedSum(const AddTerms& terms) : terms(terms.count) {
    std::copy_n(terms.planes.begin(), kRoom, planes.begin());
    for (int i = 0; i < kRoom; ++i) weights[i] = terms.weights[i] / 255;
  }

  __device__ Quad operator()(int x, int y, int count) const {
    constexpr int kBatch = kRoom < 4 ? kRoom : 4;
    std::array<float, 12> sums = {};
    for (int first = 0; first < (kRoom == kBatch ? 1 : terms); first += kBatch) {
      std::array<Quad, kBatch> quads = {};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (first + i < terms) quads[i] = load_quad<4>(planes[first + i], x, y, count);
      }
#pragma unroll
      for (int i = 0; i < 12 * kBatch; ++i) {
        sums[i % 12] =
            fmaf(weights[first + i / 12], channel_as_float(quads[i / 12][i % 12 / 3], i % 3), sums[i % 12]);
      }
    }
    const auto byte = [&](int i) { return round_to_low_byte(255.0F * __saturatef(sums[i])); };
    Quad result;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      result[i] = pack_low_bytes({byte(3 * i), byte(3 * i + 1), byte(3 * i + 2), 255});
    return result;
  }

  int terms;
  std::array<Plane, kRoom> planes;
  std::array<float, kRoom> weights;
};

}  // namespace

void add(const AddTerms& terms, const ImageView& out, CudaStream stream) {
  if (terms.count <= 2) return launch_quads<4>(WeightedSum<2>(terms), out, stream);
  if (terms.count <= 4) return launch_quads<4>(WeightedSum<4>(terms), out, stream);
  launch_quads<4>(WeightedSum<AddTerms::kMax>(terms), out, stream);
}

}  // namespace camlane::kernels::cuda
