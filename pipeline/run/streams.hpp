#pragma once

#include <map>
#include <mutex>
#include <set>

#include "pipeline/device/device.hpp"
#include "pipeline/ids.hpp"

namespace camlane::pipeline {

/// A stream that all feeds use. Whoever queues on it holds the mutex from the first event to the last.
struct SharedStream {
  int number = 0;
  std::mutex mutex;
  std::shared_ptr<Stream> stream;
};

/// A stream for each step's id, or one for all when serial.
class Streams {
 public:
  Streams(Device& device, bool serial) : device_(device), serial_(serial) {}

  SharedStream& of(StepId step) {
    const std::lock_guard lock(mutex_);
    const int number = free_number();
    const auto [entry, added] = streams_.try_emplace(serial_ ? StepId() : step);
    if (added) entry->second.number = number;
    if (!entry->second.stream) entry->second.stream = device_.make_stream();
    return entry->second;
  }

  /// Drops the streams of stages other than these, which nothing may use any more.
  void keep_stages(const std::set<int>& ids) {
    const std::lock_guard lock(mutex_);
    std::erase_if(streams_, [&](const auto& entry) {
      const StepId step = entry.first;
      return (step.kind == StepKind::stage || step.kind == StepKind::tensor) && !ids.contains(step.number);
    });
  }

  [[nodiscard]] bool is_serial() const { return serial_; }

  /// When serial, only the holder has a frame in flight.
  std::unique_lock<std::mutex> take_turn() {
    return serial_ ? std::unique_lock(turn_) : std::unique_lock<std::mutex>();
  }

 private:
  [[nodiscard]] int free_number() const {
    std::set<int> taken;
    for (const auto& [step, stream] : streams_) taken.insert(stream.number);
    int number = 0;
    while (taken.contains(number)) ++number;
    return number;
  }

  Device& device_;
  bool serial_;
  std::mutex mutex_;
  std::mutex turn_;
  std::map<StepId, SharedStream> streams_;
};

}  // namespace camlane::pipeline
