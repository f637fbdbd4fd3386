#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace camlane::kernels {

inline void check_cuda(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  // Otherwise this thread's next launch would be blamed for it.
  static_cast<void>(cudaGetLastError());
  throw std::runtime_error(std::string("CUDA error while ") + action + ": " + cudaGetErrorString(result));
}

}  // namespace camlane::kernels
