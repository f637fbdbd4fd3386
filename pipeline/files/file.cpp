#include "pipeline/files/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "pipeline/base/descriptors.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/files/held_path.hpp"

namespace camlane::pipeline {
namespace {

constexpr int kPollMilliseconds = 50;

/// On one byte far past any data, since on an SMB share a lock keeps readers and GStreamer out too.
struct flock writers_lock() {
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  lock.l_start = off_t{1} << 62;
  lock.l_len = 1;
  return lock;
}

}  // namespace

File::File(fs::path path, Mode mode, std::function<void()> waiting)
    : path_(std::move(path)), waiting_(std::move(waiting)) {
  std::error_code error;
  absolute_path_ = fs::absolute(path_, error);
  if (path_.has_parent_path()) fs::create_directories(path_.parent_path(), error);
  if (error && path_.has_parent_path())
    fail("cannot create the folder {}: {}", path_.parent_path().string(), error.message());
  const int flags = (mode == Mode::replace_and_read ? O_RDWR : O_WRONLY) | O_CREAT | O_CLOEXEC |
                    (waiting_ ? O_NONBLOCK : 0) | (mode == Mode::append ? O_APPEND : 0);
  while ((descriptor_ = open(path_.c_str(), flags, 0666)) < 0) {
    if (errno != ENXIO || !waiting_) fail_to("create");
    waiting_();
    poll(nullptr, 0, kPollMilliseconds);
  }
  try {
    if (mode != Mode::append && size()) take_over();
  } catch (...) {
    ::close(descriptor_);
    throw;
  }
}

File::File(std::function<void()> waiting) : path_("standard output"), waiting_(std::move(waiting)) {
  const int flags = fcntl(STDOUT_FILENO, F_GETFL);
  if (flags < 0) fail_to("open");
  descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  if (descriptor_ < 0) fail_to("open");
  // Last, since the shell shares these flags, and after a throw no destructor puts them back.
  if (fcntl(STDOUT_FILENO, F_SETFL, flags | O_NONBLOCK) != 0) {
    const Descriptor unused(descriptor_);
    fail_to("open");
  }
  flags_to_restore_ = flags;
}

File::~File() {
  if (flags_to_restore_) fcntl(STDOUT_FILENO, F_SETFL, *flags_to_restore_);
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::take_over() const {
  struct flock lock = writers_lock();
  // Any other error is a file system that has no locks.
  if (fcntl(descriptor_, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
    fail("cannot write {}: another camlane is writing it", path_.string());
  if (!is_empty() && ftruncate(descriptor_, 0) != 0) fail_to("replace");
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_to("close");
}

std::optional<std::int64_t> File::size() const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return status.st_size;
}

bool File::is_in_place() const {
  struct stat status = {};
  // A named pipe needs no name once both ends are open.
  const bool holds_no_data = fstat(descriptor_, &status) == 0 && !S_ISREG(status.st_mode);
  return holds_no_data || absolute_path_.empty() || leads_to(absolute_path_, descriptor_);
}

bool File::is_empty() const { return size() == 0; }

bool File::remove_if_empty() const {
  if (!is_empty()) return false;
  if (std::error_code ignored; is_in_place()) fs::remove(absolute_path_, ignored);
  return true;
}

std::optional<std::string> File::read_all() const {
  std::string bytes(size().value_or(0), '\0');
  if (bytes.empty() || pread(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) return {};
  return bytes;
}

void File::keep_room(std::size_t bytes) const {
  if (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, size().value_or(0), static_cast<off_t>(bytes)) != 0)
    log::debug("no room is set aside for {}: {}", path_.string(), errno_text());
}

void File::free_room() const {
  if (const std::optional<std::int64_t> end = size(); end && ftruncate(descriptor_, *end) != 0)
    log::debug("the room set aside for {} stays: {}", path_.string(), errno_text());
}

void File::write(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room = {descriptor_, POLLOUT, 0};
      if (poll(&room, 1, kPollMilliseconds) == 0) waiting_();
    } else if (errno != EINTR) {
      const int cause = errno;
      const off_t start = lseek(descriptor_, 0, SEEK_END) - static_cast<off_t>(bytes.size() - rest.size());
      if (start >= 0 && ftruncate(descriptor_, start) == 0) lseek(descriptor_, start, SEEK_SET);
      errno = cause;
      fail_to("write");
    }
  }
}

void File::sync() const {
  if (fdatasync(descriptor_) == 0) return;
  const int cause = errno;
  // Pipes and devices have nothing to sync. A disk that errors have made read-only is another matter.
  if (cause == EINVAL || (cause == EROFS && !size())) return;
  errno = cause;
  fail_to("sync");
}

bool File::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void File::lock() const {
  if (flock(descriptor_, LOCK_EX) != 0 && errno != ENOLCK && errno != EOPNOTSUPP) fail_to("lock");
}

void File::fail_to(const char* action) const {
  const bool full = errno == ENOSPC || errno == EDQUOT;
  fail("cannot {} {}: {}{}", action, path_.string(), errno_text(), full ? " (the disk is full)" : "");
}

bool is_being_written(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file.get() < 0) return false;
  struct flock lock = writers_lock();
  // Where there are no locks, it may be.
  return fcntl(file.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

void replace_file(const fs::path& path, std::string_view bytes, bool durably) {
  const auto write_to = [&](const fs::path& target) {
    File file(target, File::Mode::replace);
    file.write(bytes);
    if (durably) file.sync();
    file.close();
  };
  std::error_code error;
  if (fs::is_symlink(path, error) || fs::is_other(path, error)) {
    write_to(path);
    return;
  }
  // Threads in two containers can have one id.
  thread_local const unsigned own_number = std::random_device()();
  const fs::path partial = path.parent_path() / fmt::format(".camlane-{}-{:08x}.part", gettid(), own_number);
  try {
    write_to(partial);
    fs::rename(partial, path);
  } catch (const std::exception& failure) {
    fs::remove(partial, error);
    std::string message = failure.what();
    replace_all(message, partial.string(), path.string());
    throw std::runtime_error(message);
  }
}

void sync_folder(const fs::path& folder) {
  const Descriptor opened(open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some file systems cannot, and the file's own sync reports any real fault.
  if (opened.get() >= 0) fsync(opened.get());
}

}  // namespace camlane::pipeline
