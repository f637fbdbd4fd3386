#include "kernels/check/self_check.hpp"

#include "kernels/check/operation.hpp"

namespace camlane::kernels {

std::vector<std::string> self_check(Size size, const Executor& on) {
  std::vector<std::string> faults;
  std::uint32_t seed = 0;
  for (const Operation& operation : operations_to_check(size)) {
    for (const bool tight : {false, true}) {
      std::vector<Picture> inputs;
      for (std::size_t i = 0; i < operation.weights.size(); ++i) {
        Picture& input = inputs.emplace_back(operation.in, Memory::host, tight);
        tight ? input.fill_with_scene(++seed) : input.fill_with_noise(++seed);
      }
      const Picture expected(operation.out);
      run_reference(operation, views_of(inputs), expected.view());
      const Picture actual = result_of(operation, inputs, on, tight);
      const std::string name = operation.name() + " at " + to_string(size) + (tight ? ", unaligned" : "");
      const int difference = operation.difference(actual.view(), expected.view());
      if (difference > operation.tolerance())
        faults.push_back(name + ": off by " + std::to_string(difference));
      if (!actual.padding_is_intact()) faults.push_back(name + ": wrote outside the picture");
    }
  }
  return faults;
}

}  // namespace camlane::kernels
