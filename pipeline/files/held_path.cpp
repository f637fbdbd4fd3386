#include "pipeline/files/held_path.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {

bool leads_to(const fs::path& path, int descriptor) {
  struct stat held = {};
  struct stat named = {};
  if (fstat(descriptor, &held) != 0 || stat(path.c_str(), &named) != 0)
    return errno != ENOENT && errno != ENOTDIR && errno != ESTALE;
  return held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

std::string loss_of(const fs::path& path) {
  return fmt::format("{} was deleted, moved or replaced while it was being written", path.string());
}

// While it is open, nothing new can get its inode number.
HeldPath::HeldPath(const fs::path& path)
    : path_(fs::absolute(path)), descriptor_(open(path_.c_str(), O_PATH | O_CLOEXEC)) {
  if (descriptor_.get() < 0 && errno != ENOENT) fail("cannot open {}: {}", path.string(), errno_text());
}

}  // namespace camlane::pipeline
