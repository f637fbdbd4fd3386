#include "pipeline/base/descriptors.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {

void reserve_standard_descriptors() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) >= 0) continue;
    // The wrong way round, or video for a closed standard output would vanish with no error.
    const int filler = open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    if (filler < 0)
      fail("descriptor {} is closed, and /dev/null cannot stand in: {}", standard, errno_text());
    // Another thread has taken the number meanwhile.
    if (filler != standard) close(filler);
  }
}

void raise_descriptor_limit() {
  // Some containers allow a billion, and a child process may try to close each.
  constexpr rlim_t kEnough = 1 << 20;
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= std::min(limit.rlim_max, kEnough)) return;
  limit.rlim_cur = std::min(limit.rlim_max, kEnough);
  // If it fails the old limit holds, and an error that comes of it names that.
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool is_out_of_descriptors() {
  // Two, as a pipe or a socket pair needs.
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return errno == EMFILE || errno == ENFILE;
  for (const int end : ends) close(end);
  return false;
}

std::string descriptor_limit_text() {
  rlimit limit = {};
  const std::string amount =
      getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::to_string(limit.rlim_cur) : "no more";
  return "the process may have " + amount + " descriptors; raise ulimit -n, or LimitNOFILE= for a service";
}

}  // namespace camlane::pipeline
