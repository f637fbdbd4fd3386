#include <algorithm>
#include <cmath>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/tensor/tensor.hpp"

namespace camlane::kernels {
namespace {

constexpr int kHalfSign = 0x8000;
constexpr int kHalfInfinity = 0x7C00;

double half_value(int bits) {
  const int exponent = (bits & ~kHalfSign) >> 10;
  const int fraction = bits & 1023;
  const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return (bits & kHalfSign) != 0 ? -size : size;
}

/// By bisection, since the sizes grow with the bits.
int nearest_half(double value) {
  const double size = std::abs(value);
  int below = 0;
  for (int above = kHalfInfinity; above - below > 1;) {
    const int middle = (below + above) / 2;
    if (half_value(middle) <= size) {
      below = middle;
    } else {
      above = middle;
    }
  }
  const bool rounds_up = half_value(below + 1) - size < size - half_value(below);
  return (value < 0 ? kHalfSign : 0) + below + (rounds_up ? 1 : 0);
}

Rect place_for(Size picture, Size tensor, bool stretches) {
  return stretches ? Rect{0, 0, tensor.width, tensor.height} : letterbox(picture, tensor);
}

/// The references of the conversion and of the resize, one after the other, on black.
Picture fitted(const ImageView& picture, Size size, bool stretches) {
  const Operation convert = rgba_operation(picture.format);
  const Picture rgba(convert.out);
  convert.reference({&picture, 1}, rgba.view());
  Picture canvas({PixelFormat::rgba, size.width, size.height});
  paint(canvas.view(), [](int, int) { return kBlackValues; });
  const ImageView place = canvas.view().region(place_for(picture.format.size(), size, stretches));
  resize_operation(convert.out, place.format.size(), ResizeFilter::linear)
      .reference({&rgba.view(), 1}, place);
  return canvas;
}

void reference_tensor(Inputs inputs, const TensorFormat& format, bool stretches, const ImageView& output) {
  auto* halves = output.plane().row<std::uint16_t>(0);
  auto* floats = output.plane().row<float>(0);
  for (const ImageView& input : inputs) {
    const Picture canvas = fitted(input, format.size, stretches);
    for (int plane = 0; plane < 3; ++plane) {
      for (int i = 0; i < format.size.width * format.size.height; ++i) {
        const Values rgb = value_at(canvas.view(), i % format.size.width, i / format.size.width);
        const double level = rgb[format.order == ChannelOrder::rgb ? plane : 2 - plane];
        const double value = (level * format.scale - format.mean[plane]) / format.deviation[plane];
        if (format.element == ElementType::float16) {
          *halves++ = nearest_half(value);
        } else {
          *floats++ = static_cast<float>(value);
        }
      }
    }
  }
}

int difference_in_levels(const TensorFormat& format, const ImageView& a, const ImageView& b) {
  const bool is_half = format.element == ElementType::float16;
  const auto element = [&](const ImageView& tensor, int i) -> double {
    return is_half ? half_value(tensor.plane().row<std::uint16_t>(0)[i]) : tensor.plane().row<float>(0)[i];
  };
  double largest = 0;
  for (int i = 0; i < a.width() / (is_half ? 2 : 4); ++i) {
    const int plane = i / (format.size.width * format.size.height) % 3;
    const double levels = std::abs((element(a, i) - element(b, i)) * format.deviation[plane] / format.scale);
    largest = std::max(largest, levels < 255 ? levels : 255);
  }
  return static_cast<int>(std::lround(largest));
}

/// `others` follow the picture of format `in` in the batch.
Operation batch_operation(const ImageFormat& in, const std::vector<Picture>& others,
                          const TensorFormat& format, bool stretches) {
  const auto run = [=](Inputs inputs, const ImageView& output, const Executor& on) {
    std::vector<TensorSource> sources;
    for (const ImageView& input : inputs)
      sources.push_back({input, place_for(input.format.size(), format.size, stretches)});
    to_tensor(sources, format, output.plane().data, on);
  };
  return {.stage = "detect",
          .name = std::string(name_of(in.pixel)) + " to " + to_string(format.size) +
                  (format.element == ElementType::float16 ? " float16" : " float32"),
          .in = in,
          .out = {PixelFormat::gray, static_cast<int>((1 + others.size()) * format.bytes()), 1},
          .tables = others,
          .tolerance = 1,
          .run = run,
          .reference = [=](Inputs inputs,
                           const ImageView& output) { reference_tensor(inputs, format, stretches, output); },
          .difference = [=](const ImageView& a,
                            const ImageView& b) { return difference_in_levels(format, a, b); }};
}

}  // namespace

Operation tensor_operation(const ImageFormat& in, const TensorFormat& format) {
  Operation operation = batch_operation(in, {}, format, false);
  operation.settings = {.kind = Operation::Settings::Kind::tensor, .tensor = format};
  return operation;
}

std::vector<Operation> tensor_cases(Size size) {
  constexpr int kFormats = static_cast<int>(PixelFormat::p010) + 1;
  const auto nth_format = [](int n, Size of) {
    const Color color = {static_cast<Matrix>(n % 3), static_cast<Range>(n / 3 % 2)};
    return ImageFormat{static_cast<PixelFormat>(n % kFormats), of.width, of.height, color};
  };
  const TensorFormat plain = {.size = {23, 14}};
  const TensorFormat imagenet = {.size = {9, 12},
                                 .order = ChannelOrder::bgr,
                                 .element = ElementType::float16,
                                 .mean = {0.406F, 0.456F, 0.485F},
                                 .deviation = {0.225F, 0.224F, 0.229F}};
  std::vector<Operation> cases;
  cases.reserve(kFormats + 1);
  for (int n = 0; n < kFormats; ++n) {
    cases.push_back(batch_operation(nth_format(n, size), {}, plain, n % 2 == 0));
  }
  // More than one launch takes, all different.
  std::vector<Picture> others;
  for (int n = 0; n < 30; ++n)
    others.emplace_back(nth_format(n + n / kFormats, {1 + n * 7 % 19, 1 + n * 5 % 17})).fill_with_noise(n);
  cases.push_back(batch_operation(nth_format(5, size), others, imagenet, false));
  return cases;
}

}  // namespace camlane::kernels
