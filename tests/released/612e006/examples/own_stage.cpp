// A stage of your own on the CPU, used from YAML. It writes brighter.png.

#include <algorithm>
#include <camlane/camlane.hpp>
#include <iostream>

class Brighten : public camlane::Stage {
 public:
  explicit Brighten(double gain) : gain_(gain) {}

  void process(const camlane::StageWork& work) override {
    for (std::ptrdiff_t y = 0; y < work.input.height; ++y) {
      const std::uint8_t* in = work.input.data[0] + y * work.input.pitch[0];
      std::uint8_t* out = work.output.data[0] + y * work.output.pitch[0];
      for (int i = 0; i < 4 * work.input.width; ++i)
        out[i] = i % 4 == 3 ? in[i] : static_cast<std::uint8_t>(std::clamp(in[i] * gain_, 0.0, 255.0));
    }
  }

 private:
  double gain_;
};

int main() try {
  camlane::StageType type;
  type.name = "brighten";
  type.numbers = {{"gain", 1.0}};
  type.make = [](const camlane::StageSettings& settings) {
    return std::make_unique<Brighten>(settings.numbers.at("gain"));
  };

  camlane::Options options;
  options.stages = {type};
  options.frames = 1;
  auto pipeline = camlane::Pipeline::parse(R"(
    backend: cpu
    cameras: [{uri: "test://"}]
    stages: [{type: brighten, gain: 1.5}]
    outputs: [{uri: brighter.png, overwrite: true}]
  )",
                                           options);
  pipeline.start();
  return pipeline.wait() ? 0 : 1;
} catch (const camlane::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
