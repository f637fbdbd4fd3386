// Pushes pictures of your own through the pipeline, into pushed.mp4.

#include <camlane/camlane.hpp>
#include <iostream>

int main() try {
  auto pipeline = camlane::Pipeline::parse(R"(
    cameras: [{name: mine, uri: "app://", fps: 30, live: false}]
    stages: [{type: bilateral}]
    outputs: [{uri: pushed.mp4, overwrite: true}]
  )");
  pipeline.start();

  constexpr int kWidth = 320;
  constexpr int kHeight = 240;
  std::vector<std::uint8_t> pixels(3UL * kWidth * kHeight);
  const camlane::Image image = {camlane::PixelFormat::rgb, kWidth, kHeight, {pixels.data()}, {3 * kWidth}};
  for (int shade = 0; shade < 240; shade += 4) {
    pixels.assign(pixels.size(), shade);
    if (!pipeline.push("mine", image)) break;
  }
  pipeline.end("mine");
  const bool succeeded = pipeline.wait();
  std::cout << pipeline.report() << "\n";
  return succeeded ? 0 : 1;
} catch (const camlane::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
