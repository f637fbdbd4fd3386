#include "pipeline/files/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {
namespace {
constexpr int kPollMilliseconds = 50;
}

File::File(fs::path path, Mode mode, std::function<void()> waiting)
    : path_(std::move(path)), waiting_(std::move(waiting)) {
  std::error_code error;
  if (path_.has_parent_path()) fs::create_directories(path_.parent_path(), error);
  if (error) fail("cannot create the folder {}: {}", path_.parent_path().string(), error.message());
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (waiting_ ? O_NONBLOCK : 0) |
                    (mode == Mode::append ? O_APPEND : O_TRUNC);
  while ((descriptor_ = open(path_.c_str(), flags, 0666)) < 0) {
    if (errno != ENXIO || !waiting_) fail_to("create");
    waiting_();
    poll(nullptr, 0, kPollMilliseconds);
  }
}

File::~File() { close(descriptor_); }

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
  // Pipes and devices have nothing to sync.
  if (fdatasync(descriptor_) != 0 && errno != EINVAL && errno != EROFS) fail_to("sync");
}

bool File::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void File::lock() const {
  if (flock(descriptor_, LOCK_EX) != 0 && errno != ENOLCK && errno != EOPNOTSUPP) fail_to("lock");
}

void File::fail_to(const char* action) const {
  const bool full = errno == ENOSPC || errno == EDQUOT;
  fail("cannot {} {}: {}{}", action, path_.string(), errno_text(), full ? " (the disk is full)" : "");
}

void replace_file(const fs::path& path, std::string_view bytes, bool durably) {
  std::error_code error;
  if (fs::is_symlink(path, error) || fs::is_other(path, error))
    return File(path, File::Mode::replace).write(bytes);
  const fs::path partial = path.parent_path() / fmt::format(".camlane-{}.part", gettid());
  try {
    File file(partial, File::Mode::replace);
    file.write(bytes);
    if (durably) file.sync();
    fs::rename(partial, path);
  } catch (const std::exception& failure) {
    fs::remove(partial, error);
    std::string message = failure.what();
    replace_all(message, partial.string(), path.string());
    throw std::runtime_error(message);
  }
}

void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Some file systems cannot, and the file's own sync reports any real fault.
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace camlane::pipeline
