#pragma once

#include <functional>

#include "pipeline/base/text.hpp"
#include "pipeline/base/thread.hpp"

namespace camlane::pipeline {

/// Runs `action(0)` to `action(count - 1)`, each on its own thread, or on the caller's if none can be had.
/// Returns the messages of those that threw.
inline std::vector<std::string> in_parallel(std::size_t count,
                                            const std::function<void(std::size_t)>& action) {
  std::vector<std::string> failures(count);
  const auto attempt = [&](std::size_t i) {
    try {
      action(i);
    } catch (const std::exception& error) {
      failures[i] = error.what();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    try {
      threads.push_back(start_thread([&attempt, i] { attempt(i); }));
    } catch (const std::exception&) {
      attempt(i);
    }
  }
  for (std::thread& thread : threads) thread.join();
  std::erase(failures, "");
  return failures;
}

}  // namespace camlane::pipeline
