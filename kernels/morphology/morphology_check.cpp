#include <algorithm>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/morphology/morphology.hpp"

namespace camlane::kernels {
namespace {

Values extreme_at(const ImageView& in, bool lowest, int window, int x, int y) {
  Values extreme = value_at(in, x, y);
  for (int i = 0; i < window * window; ++i) {
    const Values tap = value_at(in, x - window / 2 + i % window, y - window / 2 + i / window);
    for (int c = 0; c < 4; ++c)
      extreme[c] = lowest ? std::min(extreme[c], tap[c]) : std::max(extreme[c], tap[c]);
  }
  return extreme;
}

}  // namespace

Operation morphology_operation(const ImageFormat& in, Morphology kind, int window) {
  using Kind = Operation::Settings::Kind;
  const bool erodes = kind == Morphology::erode;
  const std::string stage = erodes ? "erode" : "dilate";
  return {.stage = stage,
          .name = name_for(stage, in) + " " + std::to_string(window),
          .in = in,
          .out = in,
          .settings = {.kind = erodes ? Kind::erode : Kind::dilate, .window = window},
          .run = [=](Inputs inputs, const ImageView& output,
                     const Executor& on) { morphology(inputs[0], output, kind, window, on); },
          .reference =
              [=](Inputs inputs, const ImageView& output) {
                paint(output, [&](int x, int y) { return extreme_at(inputs[0], erodes, window, x, y); });
              }};
}

std::vector<Operation> morphology_cases(Size size) {
  std::vector<Operation> cases;
  for (const ImageFormat& in : rgba_and_gray(size)) {
    for (const int window : {1, 2, 3, 4, 5, 11}) {
      cases.push_back(morphology_operation(in, Morphology::erode, window));
      cases.push_back(morphology_operation(in, Morphology::dilate, window));
    }
  }
  return cases;
}

}  // namespace camlane::kernels
