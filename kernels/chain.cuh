#pragma once

#include <optional>

#include "kernels/launch.cuh"

// Short kernels that follow one another on a stream. From SM 90, each can be made ready while the one before
// it ends, which saves over a microsecond every time: CUDA's programmatic dependent launch.
namespace camlane::kernels::cuda {

/// The first thing that each kernel of a chain does.
__device__ __forceinline__ void wait_for_turn() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

class KernelChain {
 public:
  explicit KernelChain(CudaStream stream) : stream_(stream) {}

  template <class Argument>
  void launch(void (*kernel)(Argument), dim3 grid, dim3 block, const Argument& argument) {
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {.gridDim = grid,
                                       .blockDim = block,
                                       .stream = stream_,
                                       .attrs = &early,
                                       .numAttrs = may_start_early_.value_or(false) ? 1U : 0U};
    check_cuda(cudaLaunchKernelEx(&config, kernel, argument), "launching a kernel");
    if (may_start_early_.has_value()) return;
    // Code that the driver compiled from an older GPU's PTX would not wait for its turn.
    cudaFuncAttributes attributes = {};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel), "launching a kernel");
    may_start_early_ = attributes.ptxVersion >= 90;
  }

 private:
  CudaStream stream_;
  /// Unknown until the first kernel, which follows other work in the usual way.
  std::optional<bool> may_start_early_;
};

}  // namespace camlane::kernels::cuda
