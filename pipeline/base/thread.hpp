#pragma once

#include <thread>

#include "pipeline/base/log.hpp"

namespace camlane::pipeline {

/// A thread that writes to the same log as the one that starts it.
inline std::thread start_thread(std::function<void()> job) {
  return std::thread(log::with_current(std::move(job)));
}

}  // namespace camlane::pipeline
