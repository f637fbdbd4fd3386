#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/copy/copy.hpp"
#include "kernels/draw/draw.hpp"

namespace camlane::kernels {
namespace {

Operation fill_operation(const ImageFormat& out, Fill pattern) {
  const bool hatched = pattern == Fill::hatch;
  return {.name = name_for(hatched ? "hatch" : "black", out),
          .in = out,
          .out = out,
          .input_count = 0,
          .run = [=](Inputs, const ImageView& output, const Executor& on) { fill(output, pattern, on); },
          .reference =
              [=](Inputs, const ImageView& output) {
                paint(output, [&](int x, int y) { return hatched ? hatch_at(x, y) : kBlackValues; });
              }};
}

Operation stamp_operation(Size size) {
  const auto [rgba, gray] = rgba_and_gray(size);
  Picture mask(gray);
  mask.fill_with_noise(1);
  const auto run = [](Inputs inputs, const ImageView& output, const Executor& on) {
    copy(inputs[0], output, on);
    stamp(inputs[1], output, on);
  };
  const auto reference = [](Inputs inputs, const ImageView& output) {
    paint(output, [&](int x, int y) {
      const Values ground = between(value_at(inputs[0], x, y), kBlackValues, 170.0 / 256);
      return between(ground, {255, 255, 255, 255}, value_at(inputs[1], x, y)[0] / 255);
    });
  };
  return {.name = "stamp",
          .in = rgba,
          .out = rgba,
          .tables = {mask},
          .tolerance = 1,
          .run = run,
          .reference = reference};
}

}  // namespace

std::vector<Operation> draw_cases(Size size) {
  std::vector<Operation> cases = {stamp_operation(size)};
  for (const ImageFormat& out : rgba_and_gray(size)) {
    cases.push_back(fill_operation(out, Fill::black));
    cases.push_back(fill_operation(out, Fill::hatch));
  }
  return cases;
}

}  // namespace camlane::kernels
