#include "tests/pipeline/simulated_device.hpp"

#include <algorithm>

namespace camlane::tests {
namespace {

std::atomic<int> live_buffers = 0;

void catch_up(std::map<int, int>& clock, const std::map<int, int>& other) {
  for (const auto& [stream, count] : other) clock[stream] = std::max(clock[stream], count);
}

}  // namespace

class SimulatedDevice::SimulatedEvent final : public pipeline::Event {
 public:
  explicit SimulatedEvent(SimulatedDevice& device) : device_(device) {}

  void wait() override {
    const std::lock_guard lock(device_.mutex_);
    if (!mark) return;
    while (mark->reached == 0) device_.run_one();
    catch_up(device_.host_clock_, mark->clock);
    if (device_.fails_after >= 0 && device_.tasks_run_ > device_.fails_after)
      throw std::runtime_error("an illegal memory access was encountered");
  }

  [[nodiscard]] pipeline::Nanos moment() const override {
    const std::lock_guard lock(device_.mutex_);
    if (!mark || mark->reached == 0) throw std::logic_error("the time of an event that has not happened");
    return mark->reached;
  }

  std::shared_ptr<Mark> mark;

 private:
  SimulatedDevice& device_;
};

class SimulatedDevice::SimulatedStream final : public pipeline::Stream {
 public:
  SimulatedStream(SimulatedDevice& device, int index) : device_(device), index_(index) {}

  ~SimulatedStream() override {
    const std::lock_guard lock(device_.mutex_);
    // Whatever the next stream does then follows all of this one's work, so no race is hidden.
    if (device_.host_clock_[index_] >= clock_[index_]) device_.free_queues_.push_back(index_);
  }

  void wait(pipeline::Event& event) override {
    const std::lock_guard lock(device_.mutex_);
    const std::shared_ptr<Mark>& mark = static_cast<SimulatedEvent&>(event).mark;
    if (!mark || device_.drops_waits) return;
    catch_up(clock_, mark->clock);
    device_.queues_[index_].push_back({.waits_for = mark});
  }

  void record(pipeline::Event& event) override {
    const std::lock_guard lock(device_.mutex_);
    device_.queues_[index_].push_back(
        {.records = static_cast<SimulatedEvent&>(event).mark = std::make_shared<Mark>(Mark{clock_})});
  }

  void submit(pipeline::Task& task) override {
    const std::lock_guard lock(device_.mutex_);
    catch_up(clock_, device_.host_clock_);
    ++clock_[index_];
    for (const pipeline::ImageView& view : task.reads()) device_.note_access(view, false, index_, clock_);
    device_.note_access(task.writes(), true, index_, clock_);
    device_.queues_[index_].push_back({&task});
    while (device_.random_() % 2 == 0) device_.run_one();
  }

 private:
  SimulatedDevice& device_;
  int index_;
  Clock clock_;
};

void SimulatedDevice::note_access(const pipeline::ImageView& view, bool writes, int stream,
                                  const Clock& clock) {
  if (view.empty()) return;
  History& history = histories_[view.plane().data];
  const auto follows = [&](const Clock& earlier) {
    return std::all_of(earlier.begin(), earlier.end(), [&](const auto& entry) {
      return clock.contains(entry.first) && clock.at(entry.first) >= entry.second;
    });
  };
  if (!follows(history.writes) || (writes && !follows(history.reads))) ++races_;
  (writes ? history.writes : history.reads)[stream] = clock.at(stream);
}

void SimulatedDevice::run_one() {
  std::deque<Command>& queue = queues_[random_() % queues_.size()];
  if (queue.empty() || (queue.front().waits_for && queue.front().waits_for->reached == 0)) return;
  const Command command = queue.front();
  queue.pop_front();
  if (command.records) command.records->reached = pipeline::now();
  if (command.task == nullptr) return;
  command.task->run(pipeline::Executor::cpu());
  ++tasks_run_;
}

std::unique_ptr<pipeline::Stream> SimulatedDevice::make_stream() {
  const std::lock_guard lock(mutex_);
  if (free_queues_.empty()) {
    free_queues_.push_back(static_cast<int>(queues_.size()));
    queues_.emplace_back();
  }
  const int index = free_queues_.back();
  free_queues_.pop_back();
  return std::make_unique<SimulatedStream>(*this, index);
}

std::unique_ptr<pipeline::Event> SimulatedDevice::make_event(pipeline::Event::Use /*use*/) {
  return std::make_unique<SimulatedEvent>(*this);
}

pipeline::Buffer SimulatedDevice::allocate(std::size_t bytes, pipeline::Memory memory) {
  ++allocations_;
  ++live_buffers;
  return {Device::allocate(bytes, memory).release(), [](void* data) {
            --live_buffers;
            std::free(data);
          }};
}

int SimulatedDevice::buffers_alive() { return live_buffers; }

}  // namespace camlane::tests
