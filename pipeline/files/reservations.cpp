#include "pipeline/files/reservations.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "pipeline/base/log.hpp"

namespace camlane::pipeline {
namespace {

struct flock lock_for(const fs::path& name, short type) {
  // FNV-1a, on which all releases agree.
  std::uint64_t hash = 14695981039346656037ULL;
  for (const unsigned char byte : name.native()) hash = (hash ^ byte) * 1099511628211ULL;
  struct flock lock = {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(hash >> 2);
  lock.l_len = 1;
  return lock;
}

bool is_locked_by_another(int folder, const fs::path& name) {
  struct flock lock = lock_for(name, F_WRLCK);
  return fcntl(folder, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace

bool Reservations::take(const fs::path& path) {
  bool is_held = false;
  // An instance that came before some of the folders were made has its lock further up.
  for (fs::path folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    const auto kept = folders_.find(folder);
    Descriptor opened;
    if (kept == folders_.end()) opened = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const int descriptor = kept == folders_.end() ? opened.get() : kept->second.get();
    if (descriptor < 0) continue;
    const fs::path name = path.lexically_relative(folder);
    // A folder takes only shared locks. Of two instances that each lock and then look, one sees the other.
    if (struct flock lock = lock_for(name, F_RDLCK); !is_held && fcntl(descriptor, F_OFD_SETLK, &lock) == 0) {
      is_held = true;
      folders_.try_emplace(folder, std::move(opened));
    }
    if (is_locked_by_another(descriptor, name)) return false;
  }
  // The file's own lock still guards it once it is open.
  if (!is_held) log::debug("{} cannot be reserved, since none of its folders takes a lock", path.string());
  return true;
}

}  // namespace camlane::pipeline
