// For LD_PRELOAD: a machine whose wall clock is ahead by the seconds in the file $CLOCK_AHEAD_FILE, and which
// with $NO_HARD_LINKS has none, as an exFAT card.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <ctime>

namespace {

long seconds_ahead() {
  const char* path = std::getenv("CLOCK_AHEAD_FILE");
  if (path == nullptr) return 0;
  // Past a sanitizer's own functions, which may ask for the time.
  std::array<char, 32> text = {};
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  syscall(SYS_read, file, text.data(), text.size() - 1);
  syscall(SYS_close, file);
  return std::strtol(text.data(), nullptr, 10);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int clock_gettime(clockid_t clock, timespec* time) {
  const int result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (result == 0 && clock == CLOCK_REALTIME) time->tv_sec += seconds_ahead();
  return result;
}

extern "C" __attribute__((visibility("default"))) int link(const char* from, const char* to) {
  if (std::getenv("NO_HARD_LINKS") == nullptr)
    return static_cast<int>(syscall(SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0));
  errno = EPERM;
  return -1;
}
