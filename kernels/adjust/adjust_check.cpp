#include <cmath>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"

namespace camlane::kernels {

Operation adjust_operation(const ImageFormat& in, const Adjustment& adjustment) {
  const auto luma = [](const auto& rgb) { return 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]; };
  const auto curve = [=](double gain, double level) {
    return 255 * std::pow(std::min(1.0, gain * level / 255), 1.0 / adjustment.gamma);
  };
  const auto reference = [=](Inputs inputs, const ImageView& output) {
    paint(output, [&](int x, int y) {
      Values values = value_at(inputs[0], x, y);
      if (output.is_gray()) return Values{curve(luma(adjustment.gain), values[0])};
      for (int c = 0; c < 3; ++c) values[c] = curve(adjustment.gain[c], values[c]);
      const double gray = luma(values);
      for (int c = 0; c < 3; ++c) values[c] = gray + adjustment.saturation * (values[c] - gray);
      return values;
    });
  };
  return {.stage = "adjust",
          .name = name_for("adjust", in) + (adjustment.saturation == 1 ? "" : ", saturation"),
          .in = in,
          .out = in,
          .tolerance = 1,
          .settings = {.kind = Operation::Settings::Kind::adjust, .adjustment = adjustment},
          .run = [=](Inputs inputs, const ImageView& output,
                     const Executor& on) { adjust(inputs[0], output, adjustment, on); },
          .reference = reference};
}

std::vector<Operation> adjust_cases(Size size) {
  std::vector<Operation> cases;
  for (const ImageFormat& in : rgba_and_gray(size)) {
    for (const Adjustment& adjustment : {Adjustment{.gain = {1.3F, 1, 0.7F}},
                                         {.gain = {0, 2, 100}, .gamma = 10},
                                         {.gamma = 0.1F, .saturation = 0},
                                         {.gain = {0.8F, 0.9F, 1.1F}, .gamma = 2.2F, .saturation = 10}}) {
      cases.push_back(adjust_operation(in, adjustment));
    }
  }
  return cases;
}

}  // namespace camlane::kernels
