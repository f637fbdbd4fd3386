#include <algorithm>
#include <cmath>

#include "kernels/bilateral/bilateral.hpp"
#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"

namespace camlane::kernels {
namespace {

int mirrored(int index, int size) {
  while (size > 1 && (index < 0 || index >= size)) index = index < 0 ? -index : 2 * size - 2 - index;
  return index;
}

Values bilateral_at(const ImageView& in, const BilateralParams& params, int x, int y) {
  const int radius = std::max(1, params.diameter / 2);
  const Values centre = value_at(in, x, y);
  Values sum = {};
  double weights = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (!params.is_square() && dx * dx + dy * dy > radius * radius) continue;
      const Values tap = value_at(in, mirrored(x + dx, in.width()), mirrored(y + dy, in.height()));
      const double distance =
          std::abs(tap[0] - centre[0]) + std::abs(tap[1] - centre[1]) + std::abs(tap[2] - centre[2]);
      const double weight = std::exp(-0.5 * ((dx * dx + dy * dy) / std::pow(params.sigma_space, 2) +
                                             std::pow(distance / params.sigma_color, 2)));
      add_scaled(sum, tap, weight);
      weights += weight;
    }
  }
  return {sum[0] / weights, sum[1] / weights, sum[2] / weights, centre[3]};
}

}  // namespace

Operation bilateral_operation(const ImageFormat& in, const BilateralParams& params) {
  return {.stage = "bilateral",
          .name = name_for("bilateral", in) + " d=" + std::to_string(params.diameter) +
                  (params.is_square() ? " square" : ""),
          .in = in,
          .out = in,
          .tolerance = 1,
          .settings = {.kind = Operation::Settings::Kind::bilateral, .bilateral = params},
          .run = [=](Inputs inputs, const ImageView& output,
                     const Executor& on) { bilateral(inputs[0], output, params, on); },
          .reference =
              [=](Inputs inputs, const ImageView& output) {
                paint(output, [&](int x, int y) { return bilateral_at(inputs[0], params, x, y); });
              }};
}

std::vector<Operation> bilateral_cases(Size size) {
  std::vector<Operation> cases;
  for (const ImageFormat& in : rgba_and_gray(size)) {
    // Every unrolled radius, and the first that is looped.
    for (const int diameter : {1, 4, 7, 9, 11, 12, 15, 17})
      cases.push_back(bilateral_operation(in, {diameter, 10.0 * diameter, 4}));
    for (const int diameter : {3, 5, 7, 9, 11})
      cases.push_back(bilateral_operation(in, {diameter, 25, 15, Window::square}));
  }
  return cases;
}

}  // namespace camlane::kernels
