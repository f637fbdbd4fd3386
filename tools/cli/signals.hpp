#pragma once

#include <csignal>

#include "api/worker.hpp"
#include "tools/common.hpp"

namespace camlane::tools {

/// From now on the first SIGINT or SIGTERM stops the pipelines, and the second quits at once. SIGHUP stops
/// them only if the terminal has gone, and stays ignored if it was. It and SIGUSR1 are otherwise for a
/// `ControlBySignal`. Call it before camlane starts a thread or logs anything.
void watch_signals();
bool was_interrupted();
/// Takes the signals back from code that may have installed handlers of its own, if they are watched.
void reclaim_signals();

/// The watched signals are blocked in camlane's threads, and a child process would inherit that, and be deaf
/// to SIGTERM. While this lives they are not blocked in this thread, for code that may start one.
class UnblockedSignals {
 public:
  UnblockedSignals();
  ~UnblockedSignals();
  UnblockedSignals(const UnblockedSignals&) = delete;
  UnblockedSignals& operator=(const UnblockedSignals&) = delete;

 private:
  sigset_t before_ = {};
};

/// Makes a signal stop this pipeline, for as long as it lives.
class StopOnSignal {
 public:
  explicit StopOnSignal(Pipeline& pipeline);
  ~StopOnSignal();
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;

 private:
  Pipeline& pipeline_;
};

/// Makes SIGHUP reload a pipeline that has started, and SIGUSR1 save an incident, for as long as it lives. A
/// SIGHUP that came during the start counts, since the file may have changed after it was read.
class ControlBySignal {
 public:
  explicit ControlBySignal(Control& control);
  ~ControlBySignal();
  ControlBySignal(const ControlBySignal&) = delete;
  ControlBySignal& operator=(const ControlBySignal&) = delete;

  /// Neither waits.
  void reload();
  void save_incident();

 private:
  Control& control_;
  /// One reload serves all the signals that came before it began.
  std::atomic<bool> is_reload_queued_ = false;
  Worker reloads_;
  Worker incidents_;
};

}  // namespace camlane::tools
