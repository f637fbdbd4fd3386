#include "media/files/file_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace camlane::media {
namespace {

constexpr int kBufferBytes = 1 << 16;

/// Without O_NONBLOCK, a named pipe would not open until it has a writer.
int open_to_read(const fs::path& path) { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

int open_descriptor(const FileSelection& file) {
  if (file.is_standard_input() && isatty(STDIN_FILENO) == 1)
    refuse("standard input is a terminal; pipe a video into it");
  int descriptor = -1;
  if (file.held) {
    descriptor = fcntl(file.held->get(), F_DUPFD_CLOEXEC, 0);
  } else if (file.is_standard_input()) {
    descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  } else {
    descriptor = open_to_read(file.path);
  }
  if (descriptor < 0) refuse("cannot read {}: {}", file.name(), errno_text());
  return descriptor;
}

}  // namespace

std::shared_ptr<const Descriptor> hold_file(const fs::path& path) {
  Descriptor file(open_to_read(path));
  return file.get() < 0 ? nullptr : std::make_shared<const Descriptor>(std::move(file));
}

FileInput::FileInput(const FileSelection& file, const Flag& stop)
    : stop_(stop),
      descriptor_(open_descriptor(file)),
      // The program before a pipe may have a camera or a server to wait for.
      first_data_timeout_((file.is_standard_input() ? 60 : 7) * kSecond) {
  struct stat status = {};
  if (fstat(descriptor_.get(), &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  const auto on_read = [](void* self, std::uint8_t* into, int most) {
    return static_cast<FileInput*>(self)->read(into, most);
  };
  std::int64_t (*on_seek)(void*, std::int64_t, int) = [](void* self, std::int64_t offset, int whence) {
    return static_cast<FileInput*>(self)->seek(offset, whence);
  };
  auto* buffer = static_cast<std::uint8_t*>(av_malloc(kBufferBytes));
  if (buffer != nullptr)
    context_.reset(
        avio_alloc_context(buffer, kBufferBytes, 0, this, on_read, nullptr, size_ ? on_seek : nullptr));
  if (context_) return;
  av_free(buffer);
  fail("out of memory in FFmpeg");
}

bool FileInput::wait_for_data() {
  constexpr int kPollMilliseconds = 50;
  const Nanos start = now();
  for (pollfd wanted = {descriptor_.get(), POLLIN, 0}; !stop_.raised();) {
    const int ready = poll(&wanted, 1, kPollMilliseconds);
    if (ready > 0 || (ready < 0 && errno != EINTR)) return true;
    if (position_ > 0 || now() - start < first_data_timeout_) continue;
    error_ = fmt::format("nothing came in {:g} s", to_seconds(first_data_timeout_));
    break;
  }
  return false;
}

int FileInput::read(std::uint8_t* into, int most) {
  while (error_.empty() && !stop_.raised() && (size_ || wait_for_data())) {
    const ssize_t count =
        size_ ? pread(descriptor_.get(), into, most, position_) : ::read(descriptor_.get(), into, most);
    if (count == 0) return AVERROR_EOF;
    if (count > 0) {
      position_ += count;
      if (!size_) summary_.add({reinterpret_cast<const char*>(into), static_cast<std::size_t>(count)});
      return static_cast<int>(count);
    }
    if (errno != EINTR && errno != EAGAIN) error_ = errno_text();
  }
  return AVERROR_EXIT;
}

void FileInput::read_to_the_end() {
  std::vector<std::uint8_t> ignored(kBufferBytes);
  // A second file is all that there is to find, and more may follow it for ever.
  while (!summary_.second_file && read(ignored.data(), kBufferBytes) > 0) {
  }
}

std::int64_t FileInput::seek(std::int64_t offset, int whence) {
  if ((whence & AVSEEK_SIZE) != 0) return size();
  whence &= ~AVSEEK_FORCE;
  const std::int64_t from = whence == SEEK_CUR ? position_ : whence == SEEK_END ? size() : 0;
  if (offset < -from || offset > std::numeric_limits<std::int64_t>::max() - from) return AVERROR(EINVAL);
  position_ = from + offset;
  return position_;
}

}  // namespace camlane::media
