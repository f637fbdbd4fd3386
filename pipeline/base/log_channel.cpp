#include "pipeline/base/log_channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <unistd.h>

#include <map>

#include "pipeline/base/descriptors.hpp"
#include "pipeline/base/errors.hpp"

namespace camlane::pipeline::log {
namespace {

using LineWriter = std::function<void(const std::string&)>;

struct OpenChannels {
  std::mutex mutex;
  /// By a file's absolute path, or by another channel's name.
  std::map<std::string, std::weak_ptr<Channel>> by_key;
};

OpenChannels& open_channels() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new OpenChannels;
  return *kept;
}

std::shared_ptr<Channel> share_channel(const std::string& key, std::string name,
                                       const std::function<LineWriter()>& open) {
  OpenChannels& channels = open_channels();
  const std::lock_guard lock(channels.mutex);
  std::erase_if(channels.by_key, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Channel> channel = channels.by_key[key].lock();
  if (!channel) channel = std::make_shared<Channel>(std::move(name), open());
  channels.by_key[key] = channel;
  return channel;
}

void write_whole(int descriptor, std::string_view rest) {
  while (!rest.empty()) {
    const ssize_t written = ::write(descriptor, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // Whoever shares the descriptor has made it non-blocking.
      pollfd room = {descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      fail("{}", errno_text());
    }
  }
}

/// A FIFO or a device: it is not rotated, and opening it waits for a reader, so the first write does that.
LineWriter special_file_writer(const std::filesystem::path& path) {
  if (access(path.c_str(), W_OK) != 0) refuse("cannot write the log: {}: {}", path.string(), errno_text());
  return [path, file = std::make_shared<Descriptor>()](const std::string& line) {
    if (file->get() < 0) *file = Descriptor(::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
    if (file->get() < 0) fail("{}", errno_text());
    write_whole(file->get(), line);
  };
}

LineWriter rotating_file_writer(const std::filesystem::path& path, std::size_t most_bytes, int files) {
  try {
    auto sink = std::make_shared<spdlog::sinks::rotating_file_sink_st>(path.string(), most_bytes, files - 1);
    sink->set_formatter(
        std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
    return [sink](const std::string& line) {
      sink->log(spdlog::details::log_msg("", spdlog::level::info, line));
      sink->flush();
    };
  } catch (const spdlog::spdlog_ex& error) {
    refuse("cannot write the log: {}", error.what());
  }
}

}  // namespace

/// What the writing thread uses.
struct Channel::Place {
  Place(std::string place_name, LineWriter writer) : name(std::move(place_name)), write(std::move(writer)) {}

  void write_after_gap(const std::string& text, std::int64_t lost) {
    if (const WarningFormat format = warning_format; format != nullptr && lost > said_lost) {
      write(format(
          fmt::format("log lines left out here, since {} did not take them: {}", name, lost - said_lost)));
      said_lost = lost;
    }
    write(text);
  }

  const std::string name;
  const LineWriter write;
  std::atomic<WarningFormat> warning_format = nullptr;
  std::int64_t said_lost = 0;
};

const std::shared_ptr<Channel>& Channel::standard_error() {
  // Never destroyed, as above.
  static const auto* const kept =
      new std::shared_ptr<Channel>(of_descriptor("standard error", STDERR_FILENO));
  return *kept;
}

std::shared_ptr<Channel> Channel::of_descriptor(std::string name, int descriptor) {
  return share_channel(std::to_string(descriptor), std::move(name), [descriptor]() -> LineWriter {
    return [descriptor](const std::string& line) { write_whole(descriptor, line); };
  });
}

std::shared_ptr<Channel> Channel::of_file(const std::filesystem::path& path, std::size_t most_bytes,
                                          int files) {
  return share_channel(std::filesystem::absolute(path).lexically_normal(), path.string(), [&] {
    std::error_code error;
    return std::filesystem::is_other(path, error) ? special_file_writer(path)
                                                  : rotating_file_writer(path, most_bytes, files);
  });
}

std::vector<std::shared_ptr<Channel>> Channel::all() {
  std::vector<std::shared_ptr<Channel>> channels;
  const std::lock_guard lock(open_channels().mutex);
  for (const auto& [key, known] : open_channels().by_key) {
    if (std::shared_ptr<Channel> channel = known.lock()) channels.push_back(std::move(channel));
  }
  return channels;
}

Channel::Channel(std::string name, std::function<void(const std::string&)> write)
    : place_(std::make_shared<Place>(std::move(name), std::move(write))) {}

BackgroundWriter* Channel::writer(bool start) {
  // Over half an hour of tables, at one a second.
  constexpr std::size_t kMostQueuedBytes = 4 << 20;
  const std::lock_guard lock(mutex_);
  if (writer_ || !start) return writer_.get();
  try {
    writer_ = std::make_unique<BackgroundWriter>(kMostQueuedBytes,
                                                 std::bind_front(&Place::write_after_gap, place_));
  } catch (const std::system_error&) {
    return nullptr;
  }
  return writer_.get();
}

void Channel::send(std::string text, int lines) {
  if (BackgroundWriter* queue = writer(true)) {
    queue->add(std::move(text), lines);
    return;
  }
  // With no thread to be had no camera starts either, and the reason must still come out.
  const std::lock_guard lock(mutex_);
  try {
    if (writer_) {
      writer_->add(std::move(text), lines);
    } else {
      place_->write(text);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // There is nowhere left to report it.
  }
}

void Channel::add(std::string line, WarningFormat format) {
  place_->warning_format = format;
  send(std::move(line), 1);
}

void Channel::draw(std::string text) { send(std::move(text), 0); }

bool Channel::flush(const BackgroundWriter::GivesUp& gives_up) {
  BackgroundWriter* queue = writer(false);
  return queue == nullptr || queue->drain(gives_up);
}

std::string Channel::take_first_complaint() {
  const BackgroundWriter* queue = writer(false);
  if (queue == nullptr || queue->lost() == 0 || has_complained_.exchange(true)) return "";
  const std::string failure = queue->failure();
  return fmt::format("log lines are being left out of {}: {}", place_->name,
                     failure.empty() ? "it is stalled" : failure);
}

std::string Channel::take_count_of_unwritten() {
  const BackgroundWriter* queue = writer(false);
  const std::int64_t count = queue != nullptr ? queue->unwritten() : 0;
  if (counted_.exchange(count) == count || count == 0) return "";
  return fmt::format("log lines that did not reach {}: {}", place_->name, count);
}

}  // namespace camlane::pipeline::log
