#include "kernels/add/add.hpp"
#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"

namespace camlane::kernels {

Operation add_operation(Size size, const std::vector<float>& weights) {
  const ImageFormat format = {PixelFormat::rgba, size.width, size.height};
  const auto run = [=](Inputs inputs, const ImageView& output, const Executor& on) {
    AddTerms terms;
    for (std::size_t i = 0; i < inputs.size(); ++i) terms.append(inputs[i], weights[i]);
    add(terms, output, on);
  };
  const auto reference = [=](Inputs inputs, const ImageView& output) {
    paint(output, [&](int x, int y) {
      Values sum = {};
      for (std::size_t i = 0; i < inputs.size(); ++i) add_scaled(sum, value_at(inputs[i], x, y), weights[i]);
      return Values{sum[0], sum[1], sum[2], 255};
    });
  };
  return {.stage = "add",
          .name = "add " + std::to_string(weights.size()),
          .in = format,
          .out = format,
          .input_count = static_cast<int>(weights.size()),
          .tolerance = 1,
          .settings = {.kind = Operation::Settings::Kind::add, .weights = weights},
          .run = run,
          .reference = reference};
}

std::vector<Operation> add_cases(Size size) {
  return {add_operation(size, {0.5F, 0.5F}), add_operation(size, {1.5F, -0.7F, 0.4F}),
          add_operation(size, {0.1F, 0.2F, 0.3F, 0.2F, 0.1F, 0.6F})};
}

}  // namespace camlane::kernels
