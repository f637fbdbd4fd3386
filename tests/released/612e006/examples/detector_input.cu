// Receives letterboxed frames on the GPU, with no copy, and makes the normalised planar floats that a
// detector takes.

#include <camlane/camlane.hpp>
#include <iostream>

#include "check.cuh"

constexpr int kSide = 640;
constexpr int kPlane = kSide * kSide;

__global__ void to_planes(const std::uint8_t* rgba, int pitch, float* planes) {
  const int x = threadIdx.x;
  const int y = blockIdx.x;
  const uchar4 pixel = reinterpret_cast<const uchar4*>(rgba + y * pitch)[x];
  planes[y * kSide + x] = pixel.x / 255.0F;
  planes[kPlane + y * kSide + x] = pixel.y / 255.0F;
  planes[2 * kPlane + y * kSide + x] = pixel.z / 255.0F;
}

int main() try {
  camlane::Options options;
  options.frames = 3;
  auto pipeline = camlane::Pipeline::parse(R"(
    backend: cuda
    cameras: [{name: front, uri: "test://"}]
    stages: [{type: resize, width: 640, height: 640, fit: letterbox}]
  )",
                                           options);
  camlane::ReceiveOptions on_gpu;
  on_gpu.memory = camlane::Memory::gpu;
  camlane::Receiver frames = pipeline.receive("resize", on_gpu);

  cudaStream_t stream = nullptr;
  float* planes = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&planes, 3 * kPlane * sizeof(float)));

  pipeline.start();
  while (const auto frame = frames.next()) {
    check(cudaStreamWaitEvent(stream, frame->ready));
    to_planes<<<kSide, kSide, 0, stream>>>(frame->image.data[0], frame->image.pitch[0], planes);
    check(cudaGetLastError());
    // A detector would be queued on the stream here. This reads one value back instead.
    float red = 0;
    check(cudaMemcpyAsync(&red, planes + kPlane / 2 + kSide / 2, sizeof red, cudaMemcpyDeviceToHost, stream));
    // The frame goes back to its pool at the end of this block, so the work that reads it must be over.
    check(cudaStreamSynchronize(stream));
    std::cout << frame->camera << " " << frame->number << ": red " << red << " at the centre\n";
  }
  check(cudaFree(planes));
  check(cudaStreamDestroy(stream));
  return pipeline.wait() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
