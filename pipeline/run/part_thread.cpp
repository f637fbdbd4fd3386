#include "pipeline/run/part_thread.hpp"

#include "pipeline/base/thread.hpp"

namespace camlane::pipeline {

void Bell::ring() {
  const std::lock_guard lock(mutex_);
  has_rung_ = true;
  changed_.notify_all();
}

void Bell::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_rung_; });
  has_rung_ = false;
}

PartThread::~PartThread() {
  if (thread_.joinable()) thread_.join();
}

void PartThread::start(const Launch& launch, std::function<void()> job, std::vector<SharedFlag> after) {
  thread_ = start_thread([launch, ended = ended_, job = std::move(job), after = std::move(after)] {
    try {
      launch.gate->is_decided.wait();
      if (launch.gate->is_open) {
        for (const SharedFlag& flag : after) flag->wait();
        job();
      }
    } catch (const std::exception& error) {
      launch.meters.report_failure(error.what());
    }
    ended->raise();
    launch.bell.ring();
  });
}

}  // namespace camlane::pipeline
