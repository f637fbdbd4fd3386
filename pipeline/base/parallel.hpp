#pragma once

#include <functional>
#include <thread>

#include "pipeline/base/log.hpp"
#include "pipeline/base/text.hpp"

namespace camlane::pipeline {

/// Runs `action(0)` to `action(count - 1)`, each on its own thread. Returns the messages of those that threw.
inline std::vector<std::string> in_parallel(std::size_t count,
                                            const std::function<void(std::size_t)>& action) {
  std::vector<std::string> failures(count);
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < count; ++i) {
      threads.emplace_back([&, i, callers_log = log::current()] {
        const log::Scope scope(callers_log);
        try {
          action(i);
        } catch (const std::exception& error) {
          failures[i] = error.what();
        }
      });
    }
  }
  std::erase(failures, "");
  return failures;
}

}  // namespace camlane::pipeline
