#include <utility>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/orient/orient.hpp"

namespace camlane::kernels {

Operation orient_operation(const ImageFormat& in, Orientation orientation) {
  const Size size = orientation.applied_to(in.size());
  const auto reference = [=](Inputs inputs, const ImageView& output) {
    paint(output, [&](int x, int y) {
      if (orientation.mirror_x) x = size.width - 1 - x;
      if (orientation.mirror_y) y = size.height - 1 - y;
      if (orientation.transpose) std::swap(x, y);
      return value_at(inputs[0], x, y);
    });
  };
  const std::string stage = orientation.transpose ? "rotate" : "flip";
  return {.stage = stage,
          .name = name_for(stage, in),
          .in = in,
          .out = {in.pixel, size.width, size.height},
          .settings = {.kind = Operation::Settings::Kind::flip, .orientation = orientation},
          .run = [=](Inputs inputs, const ImageView& output,
                     const Executor& on) { orient(inputs[0], output, orientation, on); },
          .reference = reference};
}

std::vector<Operation> orient_cases(Size size) {
  std::vector<Operation> cases;
  for (const ImageFormat& in : rgba_and_gray(size)) {
    // One bit for each of the three choices.
    for (int way = 1; way < 8; ++way) {
      cases.push_back(orient_operation(
          in, {.transpose = (way & 4) != 0, .mirror_x = (way & 1) != 0, .mirror_y = (way & 2) != 0}));
    }
  }
  return cases;
}

}  // namespace camlane::kernels
