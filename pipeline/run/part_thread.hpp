#pragma once

#include <thread>

#include "pipeline/base/flag.hpp"
#include "pipeline/metrics/meters.hpp"

namespace camlane::pipeline {

/// Raised when something is over. Those that wait for it share it, since it may outlive that thing.
using SharedFlag = std::shared_ptr<const Flag>;

/// Tells the supervisor to look at the run again. Any thread may use it.
class Bell {
 public:
  void ring();
  /// Returns once it has rung since the last return. For one thread.
  void wait();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_rung_ = false;
};

/// Holds new threads back until all of them exist, so that a start or a change that fails has done nothing.
/// Unless it was opened, its end has them return at once.
class StartGate {
 public:
  /// What the threads wait at.
  struct State {
    Flag is_decided;
    bool is_open = false;
  };

  StartGate() = default;
  ~StartGate() { state_->is_decided.raise(); }
  StartGate(const StartGate&) = delete;
  StartGate& operator=(const StartGate&) = delete;

  [[nodiscard]] std::shared_ptr<const State> state() const { return state_; }
  void open() const {
    state_->is_open = true;
    state_->is_decided.raise();
  }

 private:
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

struct Launch {
  std::shared_ptr<const StartGate::State> gate;
  Bell& bell;
  Meters& meters;
  /// The moment that frames' times count from.
  Nanos epoch;
};

/// The thread of a camera, a lane, an output or a detector. Its destructor joins it, so it is its owner's
/// last member.
class PartThread {
 public:
  PartThread() = default;
  ~PartThread();
  PartThread(const PartThread&) = delete;
  PartThread& operator=(const PartThread&) = delete;

  /// The job runs once the gate opens and all of `after` are raised. What it throws is a failure of the run.
  void start(const Launch& launch, std::function<void()> job, std::vector<SharedFlag> after = {});
  [[nodiscard]] bool was_started() const { return thread_.joinable(); }
  [[nodiscard]] bool is_running() const { return was_started() && !ended_->raised(); }
  [[nodiscard]] SharedFlag ended() const { return ended_; }
  void wait() const {
    if (was_started()) ended_->wait();
  }

 private:
  std::shared_ptr<Flag> ended_ = std::make_shared<Flag>();
  std::thread thread_;
};

}  // namespace camlane::pipeline
