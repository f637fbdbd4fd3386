#include <algorithm>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/copy/copy.hpp"

namespace camlane::kernels {

Operation crop_operation(const ImageFormat& in, int offset, Size size) {
  return {.stage = "crop",
          .name = name_for("crop", in),
          .in = in,
          .out = {in.pixel, size.width, size.height},
          .settings = {.kind = Operation::Settings::Kind::crop, .offset = offset},
          .run = [=](Inputs inputs, const ImageView& output,
                     const Executor& on) { crop(inputs[0], output, offset, offset, on); },
          .reference =
              [=](Inputs inputs, const ImageView& output) {
                paint(output, [&](int x, int y) { return value_at(inputs[0], x + offset, y + offset); });
              }};
}

std::vector<Operation> copy_cases(Size size) {
  const int offset = std::min(size.width, size.height) / 3;
  const Size part = {std::max(size.width / 2, 1), size.height - offset};
  const auto [rgba, gray] = rgba_and_gray(size);
  return {crop_operation(rgba, offset, part), crop_operation(gray, offset, part)};
}

}  // namespace camlane::kernels
