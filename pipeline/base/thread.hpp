#pragma once

#include <csignal>
#include <system_error>
#include <thread>

#include "pipeline/base/log.hpp"

namespace camlane::pipeline {

/// Throws a `std::system_error` that says what could not be had.
inline std::thread start_thread_without_log(std::function<void()> job) {
  try {
    return std::thread(std::move(job));
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(),
                            "cannot start a thread (check ulimit -u, TasksMax= and the free memory)");
  }
}

/// A thread that writes to the same log as the one that starts it.
inline std::thread start_thread(std::function<void()> job) {
  return start_thread_without_log(log::with_current(std::move(job)));
}

/// A closed pipe or socket, or a file-size limit, is then this thread's error, whatever the program does with
/// signals.
inline void block_write_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace camlane::pipeline
