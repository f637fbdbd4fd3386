#include "tools/cli/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

namespace camlane::tools {
namespace {

/// The error of opening the controlling terminal, or 0.
int try_controlling_terminal() {
  const int descriptor = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  close(descriptor);
  return 0;
}

}  // namespace

Terminal::Terminal() : was_controlling_(try_controlling_terminal() == 0) {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(standard) != 0) descriptors_.push_back(standard);
  }
}

bool Terminal::is_hung_up() const {
  // When a session's shell exits, the terminal may stay open, but it is the session's no more.
  const int error = was_controlling_ ? try_controlling_terminal() : 0;
  if (error == ENXIO || error == EIO) return true;
  return std::any_of(descriptors_.begin(), descriptors_.end(), [](int descriptor) {
    pollfd state = {descriptor, POLLIN, 0};
    return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
  });
}

bool Terminal::has_gone() const {
  if (!was_controlling_ && descriptors_.empty()) return false;
  if (is_hung_up()) return true;
  // A shell that is closing sends its jobs SIGHUP just before it exits.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  return is_hung_up();
}

}  // namespace camlane::tools
