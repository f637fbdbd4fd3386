#pragma once

#include <functional>

#include "pipeline/base/queue.hpp"
#include "pipeline/base/thread.hpp"

namespace camlane::api {

/// Runs jobs in turn, for threads that must not wait for them. Any thread may add one. The jobs must not
/// throw.
class Worker {
 public:
  Worker() = default;
  /// Runs those that are waiting first.
  ~Worker() {
    jobs_.close();
    if (thread_.joinable()) thread_.join();
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// False if too many are waiting. Throws if it can have no thread.
  [[nodiscard]] bool add(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) {
      const pipeline::log::Scope scope(log_);
      thread_ = pipeline::start_thread([this] {
        while (const auto next = jobs_.pop()) (*next)();
      });
    }
    return jobs_.wait_for_room(0) && jobs_.push(std::move(job));
  }

 private:
  static constexpr int kMostWaiting = 16;

  std::shared_ptr<pipeline::log::Log> log_ = pipeline::log::current();
  pipeline::Queue<std::function<void()>> jobs_{kMostWaiting};
  std::mutex mutex_;
  std::thread thread_;
};

}  // namespace camlane::api
