#include "tools/cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <set>

#include "pipeline/base/thread.hpp"
#include "tools/cli/terminal.hpp"

namespace camlane::tools {
namespace {

struct Watch {
  std::mutex mutex;
  std::set<Pipeline*> pipelines;
  std::atomic<bool> interrupted = false;
  ControlBySignal* controlled = nullptr;
  bool has_missed_a_hangup = false;
};

Watch& watch() {
  // Never destroyed: its thread runs until the process ends.
  static auto* const kept = new Watch;
  return *kept;
}

/// The thread that waits for the signals. It is set once, before any handler is installed.
struct SignalThread {
  pid_t process = 0;
  pthread_t thread = {};
  sigset_t signals = {};
};
SignalThread signal_thread;

/// Runs in a thread that does not block the signal, such as one that Python or a module has started.
void forward_signal(int number) {
  if (getpid() == signal_thread.process) {
    pthread_kill(signal_thread.thread, number);
    return;
  }
  // A forked child has this handler, and not that thread.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void stop_pipelines(const char* message) {
  const std::lock_guard lock(watch().mutex);
  if (watch().interrupted.exchange(true)) return;
  for (Pipeline* pipeline : watch().pipelines) pipeline->request_stop();
  log::info("{}", message);
}

void handle_control_signal(int number) {
  const std::lock_guard lock(watch().mutex);
  ControlBySignal* controlled = watch().controlled;
  try {
    if (controlled == nullptr) {
      watch().has_missed_a_hangup |= number == SIGHUP;
      log::warn("{}: no run is going that takes it", number == SIGHUP ? "SIGHUP" : "SIGUSR1");
    } else if (number == SIGHUP) {
      controlled->reload();
    } else {
      controlled->save_incident();
    }
  } catch (const std::exception& error) {
    log::error("{}", error.what());
  }
}

void handle_hangup(const Terminal& terminal) {
  if (terminal.has_gone()) {
    stop_pipelines("stopping, since the terminal has gone: finishing the outputs");
  } else if (!was_interrupted()) {
    handle_control_signal(SIGHUP);
  }
}

void serve_signals(const sigset_t& signals, const Terminal& terminal) {
  Nanos first = 0;
  for (int number = 0; sigwait(&signals, &number) == 0;) {
    // It never counts as a second signal: a session that ends sends several, and SIGTERM too.
    if (number == SIGHUP) {
      handle_hangup(terminal);
    } else if (number == SIGUSR1) {
      handle_control_signal(number);
    } else if (first == 0) {
      first = now();
      stop_pipelines("stopping: finishing the outputs; Ctrl-C again quits at once");
    } else if (now() - first > 30 * kMillisecond) {
      // `timeout` and some shells send one signal twice, closer than that: to the process, and to its group.
      std::_Exit(128 + number);
    }
  }
}

bool is_ignored(int number) {
  struct sigaction action = {};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

void watch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGUSR1);
  // As under nohup.
  if (!is_ignored(SIGHUP)) sigaddset(&signals, SIGHUP);
  if (pthread_sigmask(SIG_BLOCK, &signals, nullptr) != 0) fail("cannot watch for signals");
  std::thread thread = start_thread([signals, terminal = Terminal()] { serve_signals(signals, terminal); });
  signal_thread = {.process = getpid(), .thread = thread.native_handle(), .signals = signals};
  thread.detach();
  reclaim_signals();
}

void reclaim_signals() {
  struct sigaction action = {};
  action.sa_handler = forward_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    if (sigismember(&signal_thread.signals, number) == 1 && sigaction(number, &action, nullptr) != 0)
      fail("cannot watch for signals: {}", errno_text());
  }
}

UnblockedSignals::UnblockedSignals() { pthread_sigmask(SIG_UNBLOCK, &signal_thread.signals, &before_); }

UnblockedSignals::~UnblockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

bool was_interrupted() { return watch().interrupted; }

StopOnSignal::StopOnSignal(Pipeline& pipeline) : pipeline_(pipeline) {
  const std::lock_guard lock(watch().mutex);
  watch().pipelines.insert(&pipeline);
  if (watch().interrupted) pipeline.request_stop();
}

StopOnSignal::~StopOnSignal() {
  const std::lock_guard lock(watch().mutex);
  watch().pipelines.erase(&pipeline_);
}

ControlBySignal::ControlBySignal(Control& control) : control_(control) {
  const std::lock_guard lock(watch().mutex);
  if (std::exchange(watch().has_missed_a_hangup, false)) reload();
  watch().controlled = this;
}

ControlBySignal::~ControlBySignal() {
  const std::lock_guard lock(watch().mutex);
  watch().controlled = nullptr;
}

void ControlBySignal::reload() {
  if (is_reload_queued_.exchange(true)) return;
  const auto job = [this] {
    is_reload_queued_ = false;
    try {
      control_.reload();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is logged.
    }
  };
  try {
    // At most one is waiting, so there is room.
    static_cast<void>(reloads_.add(job));
  } catch (const std::exception&) {
    is_reload_queued_ = false;
    throw;
  }
}

void ControlBySignal::save_incident() {
  const auto job = [this] {
    try {
      control_.save_incident({}, {});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is logged.
    }
  };
  if (!incidents_.add(job)) log::error("SIGUSR1: too many incidents are waiting, so this one is not saved");
}

}  // namespace camlane::tools
