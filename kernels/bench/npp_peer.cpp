#include "kernels/bench/gpu_timing.hpp"

#if CAMLANE_HAS_NPP
#include <nppi.h>

#include "kernels/bench/workloads.hpp"
#include "kernels/cuda_check.hpp"
#endif

namespace camlane::kernels {

#if CAMLANE_HAS_NPP
namespace {

using Kind = Operation::Settings::Kind;

NppStreamContext npp_context() {
  NppStreamContext context = {};
  cudaDeviceProp gpu = {};
  check_cuda(cudaGetDevice(&context.nCudaDeviceId), "finding the GPU");
  check_cuda(cudaGetDeviceProperties(&gpu, context.nCudaDeviceId), "describing the GPU");
  context.nMultiProcessorCount = gpu.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
  context.nSharedMemPerBlock = gpu.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = gpu.major;
  context.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
  context.nStreamFlags = cudaStreamNonBlocking;
  return context;
}

NppStatus run_npp(const Operation& operation, const Plane& in, const Plane& out, const Npp8u* mask,
                  const NppStreamContext& context) {
  const bool gray = operation.in.pixel == PixelFormat::gray;
  const NppiSize size = {operation.in.width, operation.in.height};
  if (operation.settings.kind == Kind::bilateral) {
    const BilateralParams& params = operation.settings.bilateral;
    const auto filter =
        gray ? nppiFilterBilateralGaussBorder_8u_C1R_Ctx : nppiFilterBilateralGaussBorder_8u_C3R_Ctx;
    return filter(in.data, in.pitch, size, {0, 0}, out.data, out.pitch, size, params.radius(), 1,
                  static_cast<float>(params.sigma_color * params.sigma_color),
                  static_cast<float>(params.sigma_space * params.sigma_space), NPP_BORDER_REPLICATE, context);
  }
  if (operation.settings.kind == Kind::resize) {
    constexpr std::array kModes = {NPPI_INTER_LINEAR, NPPI_INTER_SUPER, NPPI_INTER_NN};
    const NppiSize to = {operation.out.width, operation.out.height};
    return nppiResize_8u_C4R_Ctx(in.data, in.pitch, size, {0, 0, size.width, size.height}, out.data,
                                 out.pitch, to, {0, 0, to.width, to.height},
                                 kModes.at(static_cast<std::size_t>(operation.settings.filter)), context);
  }
  const bool erode = operation.settings.kind == Kind::erode;
  if (operation.settings.window == 3) {
    const std::array filters = {nppiDilate3x3Border_8u_C4R_Ctx, nppiErode3x3Border_8u_C4R_Ctx,
                                nppiDilate3x3Border_8u_C1R_Ctx, nppiErode3x3Border_8u_C1R_Ctx};
    return filters.at((gray ? 2 : 0) + (erode ? 1 : 0))(in.data, in.pitch, size, {0, 0}, out.data, out.pitch,
                                                        size, NPP_BORDER_REPLICATE, context);
  }
  const auto filter = erode ? nppiErodeBorder_8u_C4R_Ctx : nppiDilateBorder_8u_C4R_Ctx;
  return filter(in.data, in.pitch, size, {0, 0}, out.data, out.pitch, size, mask,
                {operation.settings.window, operation.settings.window},
                {operation.settings.window / 2, operation.settings.window / 2}, NPP_BORDER_REPLICATE,
                context);
}

}  // namespace

std::optional<double> time_npp(const Operation& operation, const std::vector<Picture>& inputs) {
  const Kind kind = operation.settings.kind;
  if (kind != Kind::bilateral && kind != Kind::resize && kind != Kind::erode && kind != Kind::dilate)
    return {};
  Operation theirs = operation;
  // NPP's colour bilateral takes three channels.
  if (kind == Kind::bilateral && operation.in.pixel == PixelFormat::rgba) {
    theirs.in.pixel = PixelFormat::rgb;
    theirs.out.pixel = PixelFormat::rgb;
  }
  const RotatingBuffers buffers(theirs.in == operation.in ? inputs : scene_for(theirs), theirs.out);
  // A new picture's bytes are all non-zero: a full square.
  const Picture mask({PixelFormat::gray, operation.settings.window * operation.settings.window, 1},
                     Memory::device);
  NppStreamContext context = npp_context();
  bool worked = true;
  const double time = time_on_gpu([&](int turn, CudaStream stream) {
    context.hStream = stream;
    worked &= run_npp(theirs, buffers.inputs(turn)[0].plane(), buffers.output(turn).plane(),
                      mask.view().plane().data, context) >= NPP_SUCCESS;
  });
  return worked ? std::optional(time) : std::nullopt;
}
#else
std::optional<double> time_npp(const Operation& /*operation*/, const std::vector<Picture>& /*inputs*/) {
  return {};
}
#endif

}  // namespace camlane::kernels
