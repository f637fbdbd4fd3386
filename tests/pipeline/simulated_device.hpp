#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <random>

#include "pipeline/device/device.hpp"

namespace camlane::tests {

/// Queues work as CUDA does, runs it in a seeded legal order, and counts accesses that no event orders.
class SimulatedDevice final : public pipeline::Device {
 public:
  explicit SimulatedDevice(unsigned seed) : random_(seed) {}

  /// A planted bug: streams ignore `wait`.
  bool drops_waits = false;
  /// After this many tasks every wait throws, as after a fault on a GPU.
  int fails_after = -1;
  std::size_t memory = std::size_t{1} << 30;

  [[nodiscard]] int races() const { return races_; }
  [[nodiscard]] int allocations() const { return allocations_; }
  [[nodiscard]] static int buffers_alive();

  [[nodiscard]] const pipeline::DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::size_t free_bytes() const override { return memory; }
  std::unique_ptr<pipeline::Stream> make_stream() override;
  std::unique_ptr<pipeline::Event> make_event(pipeline::Event::Use use) override;
  pipeline::Buffer allocate(std::size_t bytes, pipeline::Memory memory) override;

 private:
  class SimulatedStream;
  class SimulatedEvent;
  /// By stream: how many of its commands are known to come before.
  using Clock = std::map<int, int>;
  struct Mark {
    Clock clock;
    pipeline::Nanos reached = 0;
  };
  struct Command {
    pipeline::Task* task = nullptr;
    std::shared_ptr<Mark> waits_for = {};
    std::shared_ptr<Mark> records = {};
  };
  struct History {
    Clock writes;
    Clock reads;
  };

  void note_access(const pipeline::ImageView& view, bool writes, int stream, const Clock& clock);
  void run_one();

  pipeline::DeviceInfo info_ = {"simulated", "simulated", true};
  std::mutex mutex_;
  std::mt19937 random_;
  std::deque<std::deque<Command>> queues_;
  /// Used again, or every clock would grow with each reload, and each frame would cost more.
  std::vector<int> free_queues_;
  Clock host_clock_;
  std::map<const void*, History> histories_;
  int tasks_run_ = 0;
  std::atomic<int> races_ = 0;
  std::atomic<int> allocations_ = 0;
};

}  // namespace camlane::tests
