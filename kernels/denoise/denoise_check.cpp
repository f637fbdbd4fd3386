#include <cmath>
#include <map>
#include <random>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/denoise/denoise.hpp"
#include "kernels/denoise/denoise_reference.hpp"
#include "kernels/pixel.hpp"

namespace camlane::kernels {
namespace {

Picture memory_for(const ImageView& picture) {
  constexpr int kRow = 4096;
  const auto rows = static_cast<int>(denoise_memory_bytes(picture.format.size()) / kRow + 1);
  return Picture({PixelFormat::gray, kRow, rows}, picture.memory);
}

/// A whole series, whose frames are the inputs.
Operation series_operation(const ImageFormat& in, float sigma) {
  const auto run = [=](Inputs inputs, const ImageView& output, const Executor& on) {
    // Freeing it waits for the GPU.
    const Picture memory = memory_for(output);
    for (int age = 0; age < std::ssize(inputs); ++age)
      denoise(inputs[age], output, {memory.view().plane().data, age, sigma}, on);
  };
  return {.stage = "denoise",
          .name = name_for("denoise", in),
          .in = in,
          .out = in,
          .tolerance = 1,
          .run = run,
          .reference = [=](Inputs inputs,
                           const ImageView& output) { denoise_by_definition(inputs, output, sigma); },
          // Two motions may fit a block equally well.
          .difference = [](const ImageView& a, const ImageView& b) { return difference_of_most(a, b, 10); }};
}

/// Waves under noise. They drift by fractions of a pixel and brighten, and a stripe crosses them.
Picture frame_of_waves(const ImageFormat& format, int number, double scale, double speed = 1) {
  Picture frame(format);
  std::minstd_rand random(number + 1);
  paint(frame.view(), [&](int x, int y) {
    const double u = scale * (x + 5.3 * speed * number);
    const double v = scale * (y - 1.4 * speed * number);
    const bool is_stripe = (x + 9 * number) % 50 < 6;
    Values pixel = {0, 0, 0, 200};
    for (int c = 0; c < 3; ++c) {
      const double waves =
          40 * std::sin(0.21 * u + c + 2 * std::sin(0.13 * v)) + 30 * std::sin(0.3 * v + 0.002 * u * u);
      pixel[c] = (is_stripe ? 240 : 110 + waves) + 3 * number + static_cast<int>(random() >> 12) % 25 - 12;
    }
    return pixel;
  });
  return frame;
}

/// Times one more frame of a series. `frame_at(inputs, age)` chooses it.
template <class FrameAt>
Operation running_operation(Size size, const FrameAt& frame_at) {
  Operation operation = series_operation({PixelFormat::rgba, size.width, size.height}, 0);
  struct Series {
    Picture memory;
    std::int64_t age;
  };
  const auto running = std::make_shared<std::map<Memory, Series>>();
  operation.run_next = [=](Inputs inputs, const ImageView& output, const Executor& on) {
    if (!running->contains(output.memory)) running->emplace(output.memory, Series{memory_for(output), 0});
    Series& series = running->at(output.memory);
    const std::int64_t age = series.age++;
    denoise(frame_at(inputs, age), output, {series.memory.view().plane().data, age}, on);
  };
  return operation;
}

}  // namespace

Operation denoise_operation(Size size) {
  return running_operation(size, [](Inputs inputs, std::int64_t) { return inputs[0]; });
}

Operation moving_denoise_operation(Size size) {
  // Its two tables take turns.
  Operation operation =
      running_operation(size, [](Inputs inputs, std::int64_t age) { return inputs[1 + age % 2]; });
  operation.name += ", moving";
  // Back and forth by 1.3 and 0.35 pixels, so the history is interpolated. Waves are slow to paint, so a
  // small picture of them repeats.
  constexpr int kSide = 256;
  for (int number = 0; number < 2; ++number) {
    const Picture waves = frame_of_waves({PixelFormat::rgba, kSide, kSide}, number, 1, 0.25);
    const Plane frame = operation.tables.emplace_back(operation.in).view().plane();
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x)
        word_at(frame, x, y) = word_at(waves.view().plane(), x % kSide, y % kSide);
    }
  }
  return operation;
}

std::vector<Operation> denoise_cases(Size size) {
  const auto [rgba, gray] = rgba_and_gray(size);
  std::vector<Operation> cases = {series_operation(rgba, 0), series_operation(gray, 7),
                                  series_operation(gray, 0)};
  for (Operation& operation : cases) {
    operation.input_count = 0;
    for (int number = 0; number < 3; ++number)
      operation.tables.push_back(frame_of_waves(operation.in, number, 1));
  }
  // A cut.
  cases[1].tables.push_back(frame_of_waves(gray, 3, 2.7));
  return cases;
}

}  // namespace camlane::kernels
