#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/convert/convert.hpp"
#include "kernels/pixel.hpp"

namespace camlane::kernels {
namespace {

/// The sample itself if it has that colour, and else the mean of the neighbours that have.
double bayer_color_at(const ImageView& in, int x, int y, char color) {
  // The name ends in the colours of the top left square, row by row.
  const std::string_view name = name_of(in.format.pixel);
  const std::string_view square = name.substr(name.size() - 4);
  const auto has_color = [&](int column, int row) {
    return square[(row + 2) % 2 * 2 + (column + 2) % 2] == color;
  };
  if (has_color(x, y)) return in.plane().row(y)[x];
  double sum = 0;
  int count = 0;
  for (int row = y - 1; row <= y + 1; ++row) {
    for (int column = x - 1; column <= x + 1; ++column) {
      if (!has_color(column, row)) continue;
      sum += in.plane().row(reflect(row, in.height()))[reflect(column, in.width())];
      ++count;
    }
  }
  return sum / count;
}

}  // namespace

Operation demosaic_operation(const ImageFormat& in) {
  const auto reference = [](Inputs inputs, const ImageView& output) {
    paint(output, [&](int x, int y) {
      const auto color = [&](char letter) { return bayer_color_at(inputs[0], x, y, letter); };
      return Values{color('r'), color('g'), color('b'), 255};
    });
  };
  return {.stage = "rgba",
          .name = std::string(name_of(in.pixel)) + " to rgba",
          .in = in,
          .out = {PixelFormat::rgba, in.width, in.height},
          .settings = {.kind = Operation::Settings::Kind::rgba},
          .run = [](Inputs inputs, const ImageView& output,
                    const Executor& on) { to_rgba(inputs[0], output, on); },
          .reference = reference};
}

std::vector<Operation> demosaic_cases(Size size) {
  std::vector<Operation> cases;
  cases.reserve(kBayerFormats.size());
  for (const PixelFormat pixel : kBayerFormats)
    cases.push_back(demosaic_operation({pixel, size.width, size.height}));
  return cases;
}

}  // namespace camlane::kernels
