// Down the columns into shared memory, then along its rows. Repeating the edge changes no minimum or maximum,
// so positions outside the picture are clamped.

#include "kernels/launch.cuh"
#include "kernels/morphology/morphology.hpp"

namespace camlane::kernels::cuda {
namespace {

constexpr int kThreadsPerBlock = 256;
constexpr int kRowsPerThread = 4;

/// A pixel's even and odd bytes in 16-bit lanes, for which newer GPUs have a minimum and a maximum.
template <int kChannels, Morphology kKind>
struct Extreme {
  static __device__ __forceinline__ uint2 spread(std::uint32_t pixel) {
    return {__byte_perm(pixel, 0, kEvenBytes), __byte_perm(pixel, 0, kOddBytes)};
  }

  static __device__ __forceinline__ uint2 of(uint2 a, uint2 b) {
    constexpr bool kErode = kKind == Morphology::erode;
    if constexpr (kChannels == 1) return {kErode ? min(a.x, b.x) : max(a.x, b.x), 0};
    return kErode ? uint2{__vminu2(a.x, b.x), __vminu2(a.y, b.y)}
                  : uint2{__vmaxu2(a.x, b.x), __vmaxu2(a.y, b.y)};
  }
};

/// `kSize` is 0 where the size is known only at run time.
template <int kChannels, Morphology kKind, int kSize>
__global__ void __launch_bounds__(kThreadsPerBlock)
    morphology_kernel(Plane in, Plane out, Size picture, int any_size) {
  using Pick = Extreme<kChannels, kKind>;
  __shared__ uint2 columns[kRowsPerThread][kThreadsPerBlock];
  const int size = kSize != 0 ? kSize : any_size;
  const int outputs = kThreadsPerBlock - (size - 1);
  const int x = blockIdx.x * outputs + threadIdx.x;
  const int top = blockIdx.y * kRowsPerThread;
  const int from_x = min(max(x - size / 2, 0), picture.width - 1);
  const auto read = [&](int row) {
    return Pick::spread(
        load_pixel<kChannels>(in, from_x, min(max(top - size / 2 + row, 0), picture.height - 1)));
  };
  // Rows that all of this thread's outputs cover are read once.
  const bool shares_rows = size >= kRowsPerThread;
  uint2 common = {};
  if (shares_rows) {
    common = read(kRowsPerThread - 1);
#pragma unroll 8
    for (int row = kRowsPerThread; row < size; ++row) common = Pick::of(common, read(row));
  }
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
    uint2 extreme = shares_rows ? common : read(row);
#pragma unroll
    for (int i = 0; i < kRowsPerThread - 1; ++i) {
      if (shares_rows) {
        extreme = Pick::of(extreme, read(i < row ? size + i : i));
      } else if (i < size) {
        extreme = Pick::of(extreme, read(row + i));
      }
    }
    columns[row][threadIdx.x] = extreme;
  }
  __syncthreads();
  if (threadIdx.x >= outputs || x >= picture.width) return;
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
    uint2 extreme = columns[row][threadIdx.x];
#pragma unroll 8
    for (int i = 1; i < size; ++i) extreme = Pick::of(extreme, columns[row][threadIdx.x + i]);
    if (top + row < picture.height)
      store_pixel<kChannels>(out, x, top + row, __byte_perm(extreme.x, extreme.y, kBytes<0, 4, 2, 6>));
  }
}

template <int kChannels, Morphology kKind>
auto kernel_for(int size) {
  if (size == 3) return morphology_kernel<kChannels, kKind, 3>;
  return size == 5 ? morphology_kernel<kChannels, kKind, 5> : morphology_kernel<kChannels, kKind, 0>;
}

template <int kChannels>
auto kernel_for(Morphology kind, int size) {
  return kind == Morphology::erode ? kernel_for<kChannels, Morphology::erode>(size)
                                   : kernel_for<kChannels, Morphology::dilate>(size);
}

}  // namespace

void morphology(const ImageView& in, const ImageView& out, Morphology kind, int size, CudaStream stream) {
  const dim3 grid(blocks_for(in.width(), kThreadsPerBlock - (size - 1)),
                  blocks_for(in.height(), kRowsPerThread));
  launch(in.is_gray() ? kernel_for<1>(kind, size) : kernel_for<4>(kind, size), grid, kThreadsPerBlock, 0,
         stream, in.plane(), out.plane(), in.format.size(), size);
}

}  // namespace camlane::kernels::cuda
