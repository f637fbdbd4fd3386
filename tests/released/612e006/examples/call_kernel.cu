// Calls the bilateral kernel on your own buffers and stream, with no pipeline.

#include <camlane/camlane.hpp>
#include <iostream>

#include "check.cuh"

camlane::Image gpu_image(int width, int height) {
  camlane::Image image = {camlane::PixelFormat::rgba, width, height};
  std::size_t pitch = 0;
  check(cudaMallocPitch(&image.data[0], &pitch, 4 * width, height));
  image.pitch[0] = static_cast<int>(pitch);
  image.memory = camlane::Memory::gpu;
  return image;
}

int main() try {
  const camlane::Image in = gpu_image(1920, 1080);
  const camlane::Image out = gpu_image(1920, 1080);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  check(cudaMemset2DAsync(in.data[0], in.pitch[0], 100, 4 * in.width, in.height, stream));
  camlane::bilateral(in, out, 9, 15, 15, stream);
  std::uint8_t first = 0;
  check(cudaMemcpyAsync(&first, out.data[0], 1, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  std::cout << "a flat picture of 100 stays " << int{first} << "\n";

  check(cudaStreamDestroy(stream));
  check(cudaFree(in.data[0]));
  check(cudaFree(out.data[0]));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
