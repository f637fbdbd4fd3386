#include <algorithm>
#include <mutex>

#include "kernels/cuda_check.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/device/buffer_cache.hpp"
#include "pipeline/device/cuda_context.hpp"
#include "pipeline/device/device.hpp"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define CAMLANE_HAS_NVTX 1
#endif

namespace camlane::pipeline {
namespace {

using kernels::check_cuda;

void check_allocation(cudaError_t result, const char* action) {
  try {
    check_cuda(result, action);
  } catch (const std::exception& error) {
    if (result == cudaErrorMemoryAllocation) throw OutOfMemory(error.what());
    throw;
  }
}

/// Destructors cannot throw, and after a device error every release fails the same way.
/// An application's thread may be the one that lets go of the last frame.
template <class Handle>
void release(cudaError_t (*destroy)(Handle), Handle handle) {
  const CudaContextGuard guard;
  const cudaError_t result = destroy(handle);
  if (result == cudaSuccess || result == cudaErrorCudartUnloading) return;
  static_cast<void>(cudaGetLastError());
  log::debug("CUDA error while releasing: {}", cudaGetErrorString(result));
}

using EventHandle = std::unique_ptr<CUevent_st, void (*)(cudaEvent_t)>;
using StreamHandle = std::unique_ptr<CUstream_st, void (*)(cudaStream_t)>;

EventHandle new_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), "making an event");
  return {event, [](cudaEvent_t done) { release(cudaEventDestroy, done); }};
}

StreamHandle new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, flags), "making a stream");
  return {stream, [](cudaStream_t done) { release(cudaStreamDestroy, done); }};
}

Nanos elapsed(cudaEvent_t from, cudaEvent_t to) {
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, from, to), "reading an event's time");
  return std::llround(1e6 * milliseconds);
}

/// Puts events on the host's clock. CUDA gives only differences, as floats, so the reference is kept recent.
class EventClock {
 public:
  Nanos moment_of(cudaEvent_t event) {
    const std::lock_guard lock(mutex_);
    if (now() - reference_moment_ > 4 * kSecond) take_reference();
    return reference_moment_ + elapsed(reference_.get(), event);
  }

 private:
  void take_reference() {
    // The host sees an event late but never early, so the quickest of a few tries is the truest.
    Nanos quickest = kSecond * 3600;
    for (int attempt = 0; attempt < 3; ++attempt) {
      const Nanos before = now();
      check_cuda(cudaEventRecord(trial_.get(), stream_.get()), "reading the GPU's clock");
      check_cuda(cudaEventSynchronize(trial_.get()), "reading the GPU's clock");
      const Nanos after = now();
      if (after - before >= quickest) continue;
      quickest = after - before;
      reference_moment_ = after;
      std::swap(reference_, trial_);
    }
  }

  std::mutex mutex_;
  StreamHandle stream_ = new_stream();
  EventHandle reference_ = new_event(cudaEventDefault);
  EventHandle trial_ = new_event(cudaEventDefault);
  Nanos reference_moment_ = -10 * kSecond;
};

class CudaEvent final : public Event {
 public:
  CudaEvent(Use use, std::shared_ptr<EventClock> clock)
      : event_(new_event((use == Use::timing ? 0 : cudaEventDisableTiming) |
                         (use == Use::wake ? cudaEventBlockingSync : 0))),
        clock_(std::move(clock)) {}

  void wait() override { check_cuda(cudaEventSynchronize(event_.get()), "running on the GPU"); }
  [[nodiscard]] Nanos moment() const override { return clock_->moment_of(event_.get()); }
  [[nodiscard]] Nanos since(const Event& earlier) const override {
    return elapsed(static_cast<cudaEvent_t>(earlier.native()), event_.get());
  }
  [[nodiscard]] void* native() const override { return event_.get(); }

 private:
  EventHandle event_;
  std::shared_ptr<EventClock> clock_;
};

class CudaStream final : public Stream {
 public:
  explicit CudaStream(StreamHandle stream) : stream_(std::move(stream)) {}

  void wait(Event& event) override {
    check_cuda(cudaStreamWaitEvent(stream_.get(), static_cast<cudaEvent_t>(event.native())),
               "ordering streams");
  }
  void record(Event& event) override {
    check_cuda(cudaEventRecord(static_cast<cudaEvent_t>(event.native()), stream_.get()),
               "recording an event");
  }
  void submit(Task& task) override { task.run(executor()); }
  [[nodiscard]] Executor executor() const override { return Executor::cuda(stream_.get()); }

 private:
  StreamHandle stream_;
};

Buffer allocate_from_cuda(std::size_t bytes, Memory memory) {
  void* data = nullptr;
  if (memory == Memory::device) {
    check_allocation(cudaMalloc(&data, std::max<std::size_t>(bytes, 1)), "allocating GPU memory");
    return {static_cast<std::uint8_t*>(data), [](void* done) { release(cudaFree, done); }};
  }
  check_allocation(cudaHostAlloc(&data, std::max<std::size_t>(bytes, 1), cudaHostAllocMapped),
                   "allocating pinned memory");
  return {static_cast<std::uint8_t*>(data), [](void* done) { release(cudaFreeHost, done); }};
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) {
    const GpuInfo gpu = list_gpus().gpus.at(index);
    info_ = {"cuda", gpu.name, true, gpu.integrated, index};
    bind_thread();
    clock_ = std::make_shared<EventClock>();
    tables_ = new_stream();
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  [[nodiscard]] std::size_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "reading the free memory");
    // On a Jetson "free" leaves out the page cache, which the system gives up on demand.
    if (info_.integrated) return total;
    return free + (cache_ ? cache_->idle_bytes_in(Memory::device) : 0);
  }

  void bind_thread() const override { check_cuda(cudaSetDevice(*info_.gpu), "opening the GPU"); }
  std::unique_ptr<Stream> make_stream() override { return std::make_unique<CudaStream>(new_stream()); }
  std::unique_ptr<Stream> make_blocking_stream() override {
    return std::make_unique<CudaStream>(new_stream(cudaStreamDefault));
  }
  std::unique_ptr<Event> make_event(Event::Use use) override {
    return std::make_unique<CudaEvent>(use, clock_);
  }

  Buffer allocate(std::size_t bytes, Memory memory) override {
    if (memory == Memory::host) return Device::allocate(bytes, memory);
    return cache_ ? cache_->allocate(bytes, memory) : allocate_from_cuda(bytes, memory);
  }

  void keep_freed_buffers() {
    constexpr std::size_t kMostIdleBytes = 2'000'000'000;
    const auto synchronize = [] { check_cuda(cudaDeviceSynchronize(), "running on the GPU"); };
    bind_thread();
    cache_ = std::make_shared<BufferCache>(allocate_from_cuda, synchronize,
                                           std::min(kMostIdleBytes, free_bytes() / 8));
  }

  bool drop_freed_buffers() { return cache_ && cache_->drop_idle(); }

  Buffer copy_in(std::span<const std::byte> bytes) override {
    Buffer buffer = allocate(bytes.size(), Memory::device);
    // Not a new stream: each takes a turn at the hardware queues, and would make two stages share one.
    check_cuda(
        cudaMemcpyAsync(buffer.get(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice, tables_.get()),
        "uploading a table");
    check_cuda(cudaStreamSynchronize(tables_.get()), "uploading a table");
    return buffer;
  }

#ifdef CAMLANE_HAS_NVTX
  void begin_range(const char* name) const override { nvtxRangePushA(name); }
  void end_range() const override { nvtxRangePop(); }
#endif

 private:
  DeviceInfo info_;
  StreamHandle tables_{nullptr, nullptr};
  std::shared_ptr<EventClock> clock_;
  std::shared_ptr<BufferCache> cache_;
};

int cores_per_multiprocessor(int major, int minor) {
  return major == 7 || (minor == 0 && (major == 6 || major == 8)) ? 64 : 128;
}

}  // namespace

GpuList list_gpus() {
  int count = 0;
  int driver = 0;
  if (const cudaError_t result = cudaGetDeviceCount(&count); result != cudaSuccess || count == 0) {
    static_cast<void>(cudaGetLastError());
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
      return {{}, "no NVIDIA driver is installed"};
    if (result != cudaErrorInsufficientDriver) return {{}, cudaGetErrorString(result)};
    return {{},
            fmt::format("the driver supports CUDA {}, and this build needs {}; update the driver",
                        driver / 1000, CUDART_VERSION / 1000)};
  }
  GpuList list;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu = {};
    check_cuda(cudaGetDeviceProperties(&gpu, index), "describing a GPU");
    list.gpus.push_back({gpu.name, gpu.major, gpu.minor, gpu.multiProcessorCount,
                         gpu.multiProcessorCount * cores_per_multiprocessor(gpu.major, gpu.minor),
                         gpu.totalGlobalMem, gpu.asyncEngineCount, gpu.integrated != 0});
  }
  return list;
}

std::string why_gpu_is_unusable(int gpu) {
  cudaDeviceProp properties = {};
  check_cuda(cudaGetDeviceProperties(&properties, gpu), "describing a GPU");
  std::string why = kernels::why_gpu_is_too_old(properties.major * 10 + properties.minor, CUDART_VERSION);
  if (!why.empty()) return why;
  check_cuda(cudaSetDevice(gpu), "opening the GPU");
  return kernels::why_kernels_do_not_load();
}

std::shared_ptr<Device> make_cuda_device(int gpu) { return std::make_shared<CudaDevice>(gpu); }

void keep_freed_buffers(Device& device) {
  if (auto* cuda = dynamic_cast<CudaDevice*>(&device)) cuda->keep_freed_buffers();
}

bool drop_freed_buffers(Device& device) {
  auto* cuda = dynamic_cast<CudaDevice*>(&device);
  return cuda != nullptr && cuda->drop_freed_buffers();
}

}  // namespace camlane::pipeline
