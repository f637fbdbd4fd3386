#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "pipeline/base/clock.hpp"

namespace camlane::pipeline {

/// Raised once, by any thread; others can sleep until then.
class Flag {
 public:
  void raise() {
    const std::lock_guard lock(mutex_);
    raised_ = true;
    changed_.notify_all();
  }

  [[nodiscard]] bool raised() const { return raised_; }

  /// Returns whether it was raised by `deadline`.
  bool wait_until(Nanos deadline) const {
    std::unique_lock lock(mutex_);
    return changed_.wait_until(lock, time_point(deadline), [&] { return raised(); });
  }

  bool wait_for(Nanos time) const { return wait_until(now() + time); }

  void wait() const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return raised(); });
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::atomic<bool> raised_ = false;
};

}  // namespace camlane::pipeline
