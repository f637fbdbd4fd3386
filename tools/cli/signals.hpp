#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// From now on the first SIGINT or SIGTERM stops the pipelines, and the second quits at once. SIGHUP stops
/// them only if the terminal has gone, and stays ignored if it was. Call it before any thread is started or
/// anything is logged.
void watch_signals();
bool was_interrupted();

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

}  // namespace camlane::tools
