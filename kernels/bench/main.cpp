// Times the GPU kernels with nothing but CUDA, for tuning under ncu: kernel-bench [NAME_PART | variants]

#include <cstdio>
#include <exception>

#include "kernels/bench/gpu_timing.hpp"
#include "kernels/bench/workloads.hpp"

namespace camlane::kernels {
namespace {

bool print_times(const std::string& name_part) {
  ThreadPool pool;
  CopyTimer copies;
  bool right = true;
  std::printf("%-26s %10s %9s %9s %9s\n", "microseconds", "size", "kernel", "copy", "NPP");
  for (const Size size : {kFullHd, kPortrait}) {
    std::vector<Operation> operations = operations_to_time(size);
    for (Operation& operation : markings_to_time(size)) operations.push_back(std::move(operation));
    for (const Operation& operation : operations) {
      const bool gray_bilateral = operation.name.starts_with("bilateral gray");
      if (gray_bilateral != (size == kPortrait) || operation.name.find(name_part) == std::string::npos)
        continue;
      const std::vector<Picture> scene = scene_for(operation);
      const bool same = operation.difference(result_of(operation, scene, Executor::cuda(nullptr)).view(),
                                             result_of(operation, scene, Executor::cpu(&pool)).view()) <=
                        operation.tolerance;
      right &= same;
      std::printf("%-26s %10s %9.2f %9.2f %9.2f%s\n", operation.name.c_str(), to_string(size).c_str(),
                  time_kernel(operation, scene), copies.device_copy(operation.bytes_moved()),
                  time_npp(operation, scene).value_or(0), same ? "" : "  WRONG");
    }
  }
  return right;
}

}  // namespace
}  // namespace camlane::kernels

int main(int argc, char** argv) try {
  const std::string choice = argc > 1 ? argv[1] : "";
  if (choice != "variants") return camlane::kernels::print_times(choice) ? 0 : 1;
  for (const auto& [operation, variant, time] : camlane::kernels::time_bilateral_variants()) {
    std::printf("%-20s %-46s %7.2f\n", operation.c_str(), variant.c_str(), time);
  }
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
