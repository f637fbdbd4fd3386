#include "pipeline/device/device.hpp"

#include <cstdlib>
#include <cstring>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"

namespace camlane::pipeline {

Buffer Device::allocate(std::size_t bytes, Memory /*memory*/) {
  constexpr std::size_t kAlignment = 64;
  void* data = std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment);
  if (data == nullptr)
    throw OutOfMemory("out of memory: cannot allocate " + format_bytes(static_cast<double>(bytes)));
  // Touching the pages now keeps their faults out of the run.
  return {static_cast<std::uint8_t*>(std::memset(data, 0, bytes)), std::free};
}

Buffer Device::copy_in(std::span<const std::byte> bytes) {
  Buffer buffer = allocate(bytes.size(), kernel_memory());
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(buffer.get()));
  return buffer;
}

#if !CAMLANE_HAS_CUDA
GpuList list_gpus() { return {{}, "this build has no CUDA; install the CUDA toolkit and build again"}; }

std::string why_gpu_is_unusable(int /*gpu*/) { return list_gpus().why_none; }

std::shared_ptr<Device> make_cuda_device(int /*gpu*/) { refuse("{}", list_gpus().why_none); }
#endif

std::vector<std::pair<std::string, Backend>> backend_names() {
  return {{"auto", Backend::automatic}, {"cuda", Backend::cuda}, {"cpu", Backend::cpu}};
}

namespace {

std::shared_ptr<Device> open_cpu(const std::string& reason) {
  std::shared_ptr<Device> cpu = make_cpu_device();
  log::info("backend: cpu on {} ({})", cpu->info().name, reason);
  return cpu;
}

}  // namespace

std::shared_ptr<Device> open_device(Backend backend, int gpu) {
  if (backend == Backend::cpu) return open_cpu("as asked");
  const GpuList list = list_gpus();
  if (list.gpus.empty()) {
    if (backend == Backend::cuda)
      refuse(
          "the cuda backend needs a GPU, and there is none: {}. Pipelines run without one on the cpu or auto "
          "backend.",
          list.why_none);
    return open_cpu("no GPU: " + list.why_none);
  }
  if (gpu >= std::ssize(list.gpus))
    refuse("gpu: {} does not exist; this machine has {}, numbered from 0", gpu, list.gpus.size());
  if (const std::string why = why_gpu_is_unusable(gpu); !why.empty()) {
    const std::string problem = fmt::format("cannot use the {}: {}", list.gpus[gpu].name, why);
    if (backend == Backend::cuda) refuse("{}", problem);
    log::warn("{}", problem);
    return open_cpu("no usable GPU");
  }
  log::info("backend: cuda on {} (GPU {})", list.gpus[gpu].name, gpu);
  return make_cuda_device(gpu);
}

}  // namespace camlane::pipeline
