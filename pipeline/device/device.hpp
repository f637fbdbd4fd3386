#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/executor.hpp"
#include "kernels/image.hpp"
#include "pipeline/base/clock.hpp"

namespace camlane::pipeline {

using kernels::Executor;
using kernels::ImageFormat;
using kernels::ImageView;
using kernels::Memory;
using kernels::PixelFormat;
using kernels::Size;

using Buffer = std::unique_ptr<std::uint8_t, void (*)(void*)>;
inline Buffer no_buffer() { return {nullptr, nullptr}; }

/// A point in a stream. As in CUDA, waiting for one that was never recorded does nothing.
class Event {
 public:
  /// `order` is cheapest. The host sleeps while it waits for a `wake` one. `timing` ones can be read as
  /// times.
  enum class Use { order, wake, timing };

  virtual ~Event() = default;
  /// Blocks the host. Throws if the device has failed.
  virtual void wait() = 0;
  /// For completed timing events: when it happened on the host's clock, and more exactly, how long after
  /// another.
  [[nodiscard]] virtual Nanos moment() const = 0;
  [[nodiscard]] virtual Nanos since(const Event& earlier) const { return moment() - earlier.moment(); }
  /// The cudaEvent_t, if it is one.
  [[nodiscard]] virtual void* native() const { return nullptr; }
};

/// Work for a stream. It stays alive and unchanged until an event after it completes.
class Task {
 public:
  virtual ~Task() = default;
  virtual void run(const Executor& on) noexcept = 0;
  /// What it touches, for the simulated device to check.
  [[nodiscard]] virtual std::span<const ImageView> reads() const = 0;
  [[nodiscard]] virtual const ImageView& writes() const = 0;
};

/// Runs what it is given in order, and never blocks the caller. One thread uses it at a time.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual void wait(Event& event) = 0;
  virtual void record(Event& event) = 0;
  virtual void submit(Task& task) = 0;
  /// For work that is no `Task`. Where that is not a CUDA stream, the work is done at once by the caller.
  [[nodiscard]] virtual Executor executor() const { return Executor::cpu(); }
};

struct DeviceInfo {
  /// For reports.
  std::string backend;
  std::string name;
  /// Whether kernels have a memory of their own, apart from the host's.
  bool has_own_memory = false;
  /// Whether that memory is physically the host's, as on a Jetson.
  bool integrated = false;
  /// The CUDA device's number, if it is one.
  std::optional<int> gpu = {};
};

class Device : public std::enable_shared_from_this<Device> {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  /// Each thread calls this before it uses the device.
  virtual void bind_thread() const {}

  virtual std::unique_ptr<Stream> make_stream() = 0;
  /// One that takes turns with CUDA's default stream, for a library that queues work there.
  virtual std::unique_ptr<Stream> make_blocking_stream() { return make_stream(); }
  virtual std::unique_ptr<Event> make_event(Event::Use use) = 0;
  virtual Buffer allocate(std::size_t bytes, Memory memory);
  /// A copy for kernels to read. It blocks, so it is for planning.
  virtual Buffer copy_in(std::span<const std::byte> bytes);

  /// Brackets host work for Nsight.
  virtual void begin_range(const char* /*name*/) const {}
  virtual void end_range() const {}

  [[nodiscard]] bool is_cuda() const { return info().gpu.has_value(); }
  [[nodiscard]] Memory host_memory() const { return info().has_own_memory ? Memory::pinned : Memory::host; }
  [[nodiscard]] Memory kernel_memory() const { return info().has_own_memory ? Memory::device : Memory::host; }
};

struct GpuInfo {
  std::string name;
  int major = 0;
  int minor = 0;
  int multiprocessors = 0;
  int cores = 0;
  std::size_t memory = 0;
  int copy_engines = 0;
  bool integrated = false;
};

struct GpuList {
  std::vector<GpuInfo> gpus;
  /// If there is none: why, and what to do.
  std::string why_none;
};

GpuList list_gpus();
/// Empty if this build's kernels load on it.
std::string why_gpu_is_unusable(int gpu);
std::string cpu_name();

std::shared_ptr<Device> make_cpu_device();
std::shared_ptr<Device> make_cuda_device(int gpu);

enum class Backend { automatic, cuda, cpu };
/// As configs and the command line write them.
std::vector<std::pair<std::string, Backend>> backend_names();
/// Logs what it chose.
std::shared_ptr<Device> open_device(Backend backend, int gpu);

}  // namespace camlane::pipeline
