#include "pipeline/device/cuda_context.hpp"

#include <dlfcn.h>

#include "pipeline/base/log.hpp"

namespace camlane::pipeline {
namespace {

constexpr int kDriverSuccess = 0;

/// From the driver if it is loaded already, so that the program needs none to start.
template <class Function>
Function* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return nullptr;
  void* function = dlsym(driver, name);
  dlclose(driver);
  return reinterpret_cast<Function*>(function);
}

}  // namespace

void* current_cuda_context() {
  void* context = nullptr;
  auto* const get_current = driver_function<int(void**)>("cuCtxGetCurrent");
  return get_current != nullptr && get_current(&context) == kDriverSuccess ? context : nullptr;
}

CudaContextGuard::~CudaContextGuard() {
  if (current_cuda_context() == saved_) return;
  auto* const set_current = driver_function<int(void*)>("cuCtxSetCurrent");
  if (set_current == nullptr || set_current(saved_) != kDriverSuccess)
    log::debug("cannot put the thread's CUDA context back");
}

}  // namespace camlane::pipeline
