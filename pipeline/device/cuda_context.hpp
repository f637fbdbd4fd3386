#pragma once

namespace camlane::pipeline {

/// The calling thread's CUcontext. Null if it has none, or if nothing has loaded the driver.
void* current_cuda_context();

/// Puts back the context, and so the device, that the thread had. It goes by the context, since cudaSetDevice
/// would make one on a card that the caller has never used.
class CudaContextGuard {
 public:
  CudaContextGuard() = default;
  ~CudaContextGuard();
  CudaContextGuard(const CudaContextGuard&) = delete;
  CudaContextGuard& operator=(const CudaContextGuard&) = delete;

 private:
  void* saved_ = current_cuda_context();
};

}  // namespace camlane::pipeline
