#include "kernels/check/self_check.hpp"

#include "kernels/check/operations.hpp"

namespace camlane::kernels {

std::vector<Operation> operations_to_check(Size size) {
  std::vector<Operation> all;
  for (const auto cases :
       {add_cases, adjust_cases, bilateral_cases, convert_cases, copy_cases, demosaic_cases, denoise_cases,
        draw_cases, guides_cases, mask_cases, morphology_cases, orient_cases, overlay_cases, remap_cases,
        resize_cases, stats_cases, surround_cases, tensor_cases}) {
    for (Operation& operation : cases(size)) all.push_back(std::move(operation));
  }
  return all;
}

std::vector<std::string> self_check(Size size, const Executor& on) {
  std::vector<std::string> faults;
  std::uint32_t seed = 0;
  for (const Operation& operation : operations_to_check(size)) {
    for (const bool tight : {false, true}) {
      std::vector<Picture> inputs;
      for (int i = 0; i < operation.input_count; ++i) {
        Picture& input = inputs.emplace_back(operation.in, Memory::host, tight);
        if (tight) {
          input.fill_with_scene(++seed);
        } else {
          input.fill_with_noise(++seed);
        }
      }
      const Picture expected = reference_result_of(operation, inputs);
      const Picture actual = result_of(operation, inputs, on, tight);
      const std::string name = operation.name + " at " + to_string(size) + (tight ? ", unaligned" : "");
      const int difference = operation.difference(actual.view(), expected.view());
      if (difference > operation.tolerance) faults.push_back(name + ": off by " + std::to_string(difference));
      if (!actual.padding_is_intact()) faults.push_back(name + ": wrote outside the picture");
    }
  }
  return faults;
}

}  // namespace camlane::kernels
