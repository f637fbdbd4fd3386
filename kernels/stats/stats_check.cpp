#include <algorithm>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/stats/stats.hpp"

namespace camlane::kernels {
namespace {

StatsParts& parts_in(const ImageView& result) { return *result.plane().row<StatsParts>(0); }

void reference_stats(Inputs inputs, const ImageView& output) {
  const ImageView& in = inputs[0];
  Stats all;
  for (int i = 0; i < in.width() * in.height(); ++i) {
    const Values values = value_at(in, i % in.width(), i / in.width());
    for (int c = 0; c < 3; ++c) {
      const int level = to_byte(values[in.is_gray() ? 0 : c]);
      all.sum[c] += level;
      all.min[c] = std::min(all.min[c], level);
      all.max[c] = std::max(all.max[c], level);
    }
  }
  StatsParts& parts = parts_in(output);
  parts.fill(
      {{}, pack_rgb(all.min[0], all.min[1], all.min[2]), pack_rgb(all.max[0], all.max[1], all.max[2])});
  parts[0].sum = all.sum;
}

/// How the work is split into parts is free; the totals are not.
int totals_difference(const ImageView& a, const ImageView& b) {
  return total(parts_in(a)) == total(parts_in(b)) ? 0 : 255;
}

}  // namespace

Operation stats_operation(const ImageFormat& in) {
  return {.stage = "stats",
          .name = name_for("stats", in),
          .in = in,
          .out = {PixelFormat::gray, sizeof(StatsParts), 1},
          .settings = {.kind = Operation::Settings::Kind::stats},
          .run = [](Inputs inputs, const ImageView& output,
                    const Executor& on) { stats(inputs[0], &parts_in(output), on); },
          .reference = reference_stats,
          .difference = totals_difference};
}

std::vector<Operation> stats_cases(Size size) {
  const auto [rgba, gray] = rgba_and_gray(size);
  return {stats_operation(rgba), stats_operation(gray)};
}

}  // namespace camlane::kernels
