// A stage of your own on the GPU, on the stream that camlane gives it. It writes negative.png.

#include <camlane/camlane.hpp>
#include <iostream>

#include "check.cuh"

__global__ void invert(const std::uint8_t* in, int in_pitch, std::uint8_t* out, int out_pitch, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= width) return;
  const uchar4 pixel = reinterpret_cast<const uchar4*>(in + blockIdx.y * in_pitch)[x];
  reinterpret_cast<uchar4*>(out + blockIdx.y * out_pitch)[x] =
      make_uchar4(~pixel.x, ~pixel.y, ~pixel.z, pixel.w);
}

class Invert : public camlane::Stage {
  void process(const camlane::StageWork& work) override {
    const camlane::Image& in = work.input;
    invert<<<dim3((in.width + 255) / 256, in.height), 256, 0, work.stream>>>(
        in.data[0], in.pitch[0], work.output.data[0], work.output.pitch[0], in.width);
    check(cudaGetLastError());
  }
};

int main() try {
  camlane::StageType type;
  type.name = "invert";
  type.make = [](const camlane::StageSettings&) { return std::make_unique<Invert>(); };
  type.on_cpu = false;
  type.on_gpu = true;

  camlane::Options options;
  options.stages = {type};
  options.frames = 1;
  auto pipeline = camlane::Pipeline::parse(R"(
    backend: cuda
    cameras: [{uri: "test://"}]
    stages: [{type: invert}]
    outputs: [{uri: negative.png, overwrite: true}]
  )",
                                           options);
  pipeline.start();
  return pipeline.wait() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
