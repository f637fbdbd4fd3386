// A stream is a thread, and the kernels on it share a pool of more.

#include <fstream>
#include <limits>
#include <thread>

#include "kernels/simd.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/base/queue.hpp"
#include "pipeline/base/thread.hpp"
#include "pipeline/device/device.hpp"

namespace camlane::pipeline {
namespace {

/// What follows the colon on the first line of a /proc file that starts with `key`.
std::string proc_field(const char* file, const std::string& key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find_first_not_of(": \t", key.size());
    if (line.starts_with(key) && start != std::string::npos) return line.substr(start);
  }
  return "";
}

class CpuEvent final : public Event {
 public:
  /// Streams share this, since they may outlive the event by a moment.
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    std::uint64_t recorded = 0;
    std::uint64_t completed = 0;
    Nanos moment = 0;

    void wait_for(std::uint64_t record) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return completed >= record; });
    }

    void complete(std::uint64_t record) {
      const std::lock_guard lock(mutex);
      completed = record;
      moment = now();
      changed.notify_all();
    }
  };

  void wait() override { state->wait_for(state->recorded); }

  [[nodiscard]] Nanos moment() const override {
    const std::lock_guard lock(state->mutex);
    return state->moment;
  }

  std::shared_ptr<State> state = std::make_shared<State>();
};

class CpuStream final : public Stream {
 public:
  explicit CpuStream(kernels::ThreadPool& pool)
      : thread_(start_thread([this, &pool] { serve(Executor::cpu(&pool)); })) {}

  ~CpuStream() override {
    commands_.close();
    thread_.join();
  }

  void wait(Event& event) override {
    const auto& state = static_cast<CpuEvent&>(event).state;
    commands_.push({.event = state, .record = state->recorded});
  }

  void record(Event& event) override {
    const auto& state = static_cast<CpuEvent&>(event).state;
    commands_.push({.event = state, .record = ++state->recorded, .completes = true});
  }

  void submit(Task& task) override { commands_.push({.task = &task}); }

 private:
  struct Command {
    Task* task = nullptr;
    std::shared_ptr<CpuEvent::State> event = {};
    std::uint64_t record = 0;
    bool completes = false;
  };

  void serve(const Executor& on) {
    while (const std::optional<Command> command = commands_.pop()) {
      if (command->task != nullptr) {
        command->task->run(on);
      } else if (command->completes) {
        command->event->complete(command->record);
      } else {
        command->event->wait_for(command->record);
      }
    }
  }

  Queue<Command> commands_{4096};
  std::thread thread_;
};

class CpuDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  [[nodiscard]] std::size_t free_bytes() const override {
    const std::string kilobytes = proc_field("/proc/meminfo", "MemAvailable");
    return kilobytes.empty() ? std::numeric_limits<std::size_t>::max() : 1024 * std::stoull(kilobytes);
  }

  std::unique_ptr<Stream> make_stream() override { return std::make_unique<CpuStream>(pool_); }
  std::unique_ptr<Event> make_event(Event::Use /*use*/) override { return std::make_unique<CpuEvent>(); }

 private:
  DeviceInfo info_ = {"cpu", cpu_name()};
  kernels::ThreadPool pool_;
};

}  // namespace

std::string cpu_name() {
  const std::string model = proc_field("/proc/cpuinfo", "model name");
  return fmt::format("{}, {} threads, {}", model.empty() ? "CPU" : model, kernels::usable_cores(),
                     kernels::simd_name());
}

std::shared_ptr<Device> make_cpu_device() { return std::make_shared<CpuDevice>(); }

}  // namespace camlane::pipeline
