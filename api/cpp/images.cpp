#include "api/cpp/images.hpp"

#include "kernels/bilateral/bilateral.hpp"
#include "kernels/convert/convert.hpp"
#include "kernels/resize/resize.hpp"
#include "pipeline/base/errors.hpp"

namespace camlane {
namespace {

static_assert(static_cast<int>(PixelFormat::uyvy) == static_cast<int>(kernels::PixelFormat::uyvy) &&
                  static_cast<int>(ColorMatrix::bt2020) == static_cast<int>(kernels::Matrix::bt2020),
              "the public enums are the start of the kernels' own");

/// One for all the kernels, started at its first use.
kernels::ThreadPool& host_threads() {
  static kernels::ThreadPool pool;
  return pool;
}

template <class Kernel>
void run_kernel(const Image& in, const Image& out, CudaStream stream, const Kernel& kernel) {
  library::with_public_errors([&] {
    if (in.memory != out.memory) throw Error("one picture is on the GPU and the other is not");
    if (in.memory == Memory::gpu && !kernels::kHasCuda) throw Error("this camlane was built without CUDA");
    if (in.data[0] == out.data[0]) throw Error("a kernel cannot work in place");
    const kernels::Executor on =
        in.memory == Memory::gpu ? kernels::Executor::cuda(stream) : kernels::Executor::cpu(&host_threads());
    kernel(library::view_of(in), library::view_of(out), on);
  });
}

void require_same_size(const Image& in, const Image& out) {
  if (in.width != out.width || in.height != out.height)
    throw Error(
        fmt::format("the input is {}x{} and the output {}x{}", in.width, in.height, out.width, out.height));
}

void require_rgba_or_gray(const Image& in, const Image& out) {
  if (in.format != out.format || (in.format != PixelFormat::rgba && in.format != PixelFormat::gray))
    throw Error("both pictures must be RGBA, or both grey");
}

}  // namespace

kernels::ImageView library::view_of(const Image& image) {
  if (std::min(image.width, image.height) < 1 ||
      std::max(image.width, image.height) > kernels::kMaxImageSide) {
    throw Error(fmt::format("a picture of {}x{} cannot be; each side is from 1 to {}", image.width,
                            image.height, kernels::kMaxImageSide));
  }
  kernels::ImageView view = {{static_cast<kernels::PixelFormat>(image.format), image.width, image.height},
                             {},
                             image.memory == Memory::gpu ? kernels::Memory::device : kernels::Memory::host};
  if (is_yuv(view.format.pixel))
    view.format.color = {static_cast<kernels::Matrix>(image.matrix),
                         image.full_range ? kernels::Range::full : kernels::Range::limited};
  const unsigned alignment = image.format == PixelFormat::rgba || image.format == PixelFormat::bgrx ? 4 : 1;
  for (int plane = 0; plane < plane_count(view.format.pixel); ++plane) {
    const auto [row_bytes, rows] = plane_extent(view.format, plane);
    view.planes[plane] = {image.data[plane], image.pitch[plane]};
    const auto [data, pitch] = view.planes[plane];
    if (data == nullptr) throw Error(fmt::format("plane {} has no data", plane));
    if (pitch < row_bytes || pitch > std::numeric_limits<int>::max() / rows)
      throw Error(fmt::format("plane {} has a pitch of {}, and rows of {} bytes", plane, pitch, row_bytes));
    if ((reinterpret_cast<std::uintptr_t>(data) | pitch) % alignment != 0)
      throw Error("rows of four-byte pixels must start at multiples of four bytes");
  }
  return view;
}

void to_rgba(const Image& in, const Image& out, CudaStream stream) {
  require_same_size(in, out);
  if (out.format != PixelFormat::rgba) throw Error("the output must be RGBA");
  run_kernel(in, out, stream,
             [](const auto& from, const auto& to, const auto& on) { kernels::to_rgba(from, to, on); });
}

void resize(const Image& in, const Image& out, CudaStream stream) {
  require_rgba_or_gray(in, out);
  run_kernel(in, out, stream, [](const auto& from, const auto& to, const auto& on) {
    kernels::resize(from, to, kernels::ResizeFilter::linear, on);
  });
}

void bilateral(const Image& in, const Image& out, int diameter, double sigma_color, double sigma_space,
               CudaStream stream) {
  require_same_size(in, out);
  require_rgba_or_gray(in, out);
  if (diameter < 1 || diameter > kernels::kMaxBilateralDiameter || !(sigma_color > 0 && sigma_space > 0))
    throw Error(fmt::format("the diameter must be from 1 to {}, and both sigmas above 0",
                            kernels::kMaxBilateralDiameter));
  run_kernel(in, out, stream, [&](const auto& from, const auto& to, const auto& on) {
    kernels::bilateral(from, to, {diameter, sigma_color, sigma_space}, on);
  });
}

}  // namespace camlane
