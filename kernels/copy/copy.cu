#include "kernels/copy/copy.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

bool has_pool_layout(const ImageView& view) {
  const ImageView expected = lay_out(view.format, view.plane().data, view.memory);
  for (int plane = 0; plane < plane_count(view.format.pixel); ++plane) {
    const Plane& actual = view.planes[plane];
    if (actual.data != expected.planes[plane].data || actual.pitch != expected.planes[plane].pitch)
      return false;
  }
  return true;
}

}  // namespace

void copy(const ImageView& in, const ImageView& out, CudaStream stream) {
  for (int plane = 0; plane < plane_count(in.format.pixel); ++plane) {
    const Size extent = plane_extent(in.format, plane);
    check_cuda(
        cudaMemcpy2DAsync(out.planes[plane].data, out.planes[plane].pitch, in.planes[plane].data,
                          in.planes[plane].pitch, extent.width, extent.height, cudaMemcpyDefault, stream),
        "copying a picture");
  }
}

void transfer(const ImageView& in, const ImageView& out, CudaStream stream) {
  if (!has_pool_layout(in)) return copy(in, out, stream);
  const int last = plane_count(in.format.pixel) - 1;
  const Size extent = plane_extent(in.format, last);
  const std::size_t bytes = in.planes[last].row(extent.height - 1) + extent.width - in.plane().data;
  check_cuda(cudaMemcpyAsync(out.plane().data, in.plane().data, bytes, cudaMemcpyDefault, stream),
             "copying a picture");
}

void crop(const ImageView& part, const ImageView& out, CudaStream stream) {
  if (part.is_gray()) return launch_quads<1>(ReadQuad<1>{part.plane()}, out, stream);
  launch_quads<4>(ReadQuad<4>{part.plane()}, out, stream);
}

}  // namespace camlane::kernels::cuda
