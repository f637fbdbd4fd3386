// Checks every kernel against its reference with no library but Highway, for cross builds and the sanitizers.

#include <cstdio>
#include <cstdlib>

#include "kernels/check/picture.hpp"
#include "kernels/check/self_check.hpp"
#include "kernels/simd.hpp"

int main() {
  using namespace camlane::kernels;
  const bool gpu = has_gpu();
  if (!gpu && std::getenv("CAMLANE_REQUIRE_GPU") != nullptr && kHasCuda) {
    std::puts("no GPU");
    return 1;
  }
  ThreadPool pool(2);
  int failed = 0;
  for (const Size size : {Size{1, 1}, Size{5, 3}, Size{110, 58}}) {
    for (const std::string& fault : self_check(size, gpu ? Executor::cuda(nullptr) : Executor::cpu(&pool))) {
      std::puts(fault.c_str());
      ++failed;
    }
  }
  std::printf("%s kernels: %d faults\n", gpu ? "CUDA" : simd_name().c_str(), failed);
  return failed == 0 ? 0 : 1;
}
