// For LD_PRELOAD: a disk on which no file whose name ends in $FAILING_SYNC can be synced.

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

extern "C" __attribute__((visibility("default"))) int fdatasync(int descriptor) {
  const char* ending = std::getenv("FAILING_SYNC");
  std::error_code error;
  const std::string path =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error);
  if (ending == nullptr || !path.ends_with(ending))
    return static_cast<int>(syscall(SYS_fdatasync, descriptor));
  errno = EIO;
  return -1;
}
