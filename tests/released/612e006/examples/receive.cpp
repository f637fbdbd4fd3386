// Receives a stage's frames in host memory.

#include <camlane/camlane.hpp>
#include <iostream>

int main() try {
  camlane::Options options;
  options.frames = 3;
  auto pipeline = camlane::Pipeline::parse(R"(
    cameras: [{name: front, uri: "test://"}, {name: back, uri: "test://"}]
    stages: [{type: bilateral, name: smooth}]
  )",
                                           options);
  camlane::Receiver frames = pipeline.receive("smooth");
  pipeline.start();
  while (const auto frame = frames.next()) {
    const camlane::Image& image = frame->image;
    const std::uint8_t* centre =
        image.data[0] + std::ptrdiff_t{image.pitch[0]} * (image.height / 2) + 4L * (image.width / 2);
    std::cout << frame->camera << " " << frame->number << ": red " << int{centre[0]} << " at the centre\n";
  }
  return pipeline.wait() ? 0 : 1;
} catch (const camlane::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
