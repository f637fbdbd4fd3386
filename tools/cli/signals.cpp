#include "tools/cli/signals.hpp"

#include <csignal>
#include <set>

namespace camlane::tools {
namespace {

struct Watch {
  std::mutex mutex;
  std::set<Pipeline*> pipelines;
  std::atomic<bool> interrupted = false;
};

Watch& watch() {
  // Never destroyed: its thread runs until the process ends.
  static auto* const kept = new Watch;
  return *kept;
}

void serve_signals(sigset_t signals) {
  Nanos first = 0;
  for (int number = 0; sigwait(&signals, &number) == 0;) {
    // `timeout` and some shells send one signal twice: to the process, and to its group.
    if (first != 0 && now() - first > 30 * kMillisecond) std::_Exit(128 + number);
    if (first != 0) continue;
    first = now();
    const std::lock_guard lock(watch().mutex);
    watch().interrupted = true;
    for (Pipeline* pipeline : watch().pipelines) pipeline->request_stop();
    log::info("stopping: finishing the outputs; Ctrl-C again quits at once");
  }
}

}  // namespace

void watch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  if (pthread_sigmask(SIG_BLOCK, &signals, nullptr) != 0) fail("cannot watch for signals");
  std::thread(serve_signals, signals).detach();
}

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

}  // namespace camlane::tools
