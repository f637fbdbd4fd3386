#include "pipeline/base/log.hpp"

#include <spdlog/pattern_formatter.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "pipeline/base/clock.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/base/json.hpp"
#include "pipeline/base/log_channel.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::pipeline::log {
namespace {

/// Takes the cursor to the start of its line, and clears that.
constexpr const char* kClearLine = "\r\033[K";

std::string json_line(Level level, const std::string& message, const std::string& report) {
  Json line = {{"time", iso_utc(utc_now())},
               {"level", level_names().at(static_cast<std::size_t>(level))},
               {"message", report.empty() ? message : message.substr(0, message.find('\n'))}};
  if (!report.empty()) line["report"] = Json::parse(report);
  return to_text(line) + "\n";
}

std::string text_line(const std::string& pattern, Level level, const std::string& message) {
  const spdlog::details::log_msg entry("", static_cast<spdlog::level::level_enum>(level), message);
  spdlog::memory_buf_t line;
  spdlog::pattern_formatter(pattern, spdlog::pattern_time_type::local, "\n").format(entry, line);
  return {line.data(), line.size()};
}

std::string file_line(Level level, const std::string& message, const std::string& /*report*/) {
  return text_line("%Y-%m-%d %H:%M:%S.%e %l %v", level, message);
}

std::string screen_line(Level level, const std::string& message, const std::string& /*report*/) {
  // By level: white, cyan, green, bold yellow, bold red, bold on red.
  constexpr std::array<const char*, 7> kColours = {"37", "36", "32", "33;1", "31;1", "1;41", "0"};
  static const bool kIsColoured = [] {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
  }();
  const std::string name =
      kIsColoured ? fmt::format("\033[{}m%l\033[m", kColours.at(static_cast<std::size_t>(level))) : "%l";
  return text_line("%H:%M:%S.%e " + name + " %v", level, message);
}

}  // namespace

using LineFormat = std::string (*)(Level level, const std::string& message, const std::string& report);

/// A channel, and the format of one log's lines in it.
struct Destination {
  template <LineFormat Line>
  static Destination of(std::shared_ptr<Channel> channel) {
    return {std::move(channel), Line,
            [](const std::string& message) { return Line(Level::warn, message, ""); }};
  }

  void write(Level level, const std::string& message, const std::string& report = {}) const {
    if (channel) channel->add(line(level, message, report), warning);
  }

  /// Null for none.
  std::shared_ptr<Channel> channel;
  LineFormat line = nullptr;
  Channel::WarningFormat warning = nullptr;
};

namespace {

Destination screen_for(const Settings& settings) {
  return settings.format == Format::json && settings.file.empty()
             ? Destination::of<json_line>(Channel::standard_error())
             : Destination::of<screen_line>(Channel::standard_error());
}

Destination file_for(const Settings& settings) {
  if (settings.file.empty()) return {};
  const std::shared_ptr<Channel> channel =
      Channel::of_file(settings.file, static_cast<std::size_t>(settings.max_mb * 1e6), settings.files);
  return settings.format == Format::json ? Destination::of<json_line>(channel)
                                         : Destination::of<file_line>(channel);
}

}  // namespace

class Log : public std::enable_shared_from_this<Log> {
 public:
  void configure(const Settings& settings) {
    // Opening a file can take long, so the mutex is not held for it.
    Destination opened = file_for(settings);
    const std::lock_guard lock(mutex);
    level = settings.level;
    screen = screen_for(settings);
    file = std::move(opened);
  }

  /// To the listener, or else to standard error.
  void show(Level at, const std::string& message, const std::string& report = {}) const {
    if (listener) {
      tell_listener(at, message);
      return;
    }
    if (!status_line.empty()) screen.channel->draw(kClearLine);
    screen.write(at, message, report);
    if (!status_line.empty()) screen.channel->draw(kClearLine + status_line);
  }

  /// Tells each destination what `take` says of the other, which may never be able to.
  void tell_of_losses(std::string (Channel::*take)()) const {
    if (!file.channel || level > Level::warn) return;
    if (const std::string loss = std::invoke(take, *file.channel); !loss.empty()) show(Level::warn, loss);
    if (listener) return;
    if (const std::string loss = std::invoke(take, *screen.channel); !loss.empty())
      file.write(Level::warn, loss);
  }

  void tell_listener(Level at, const std::string& message) const {
    try {
      listener(at, message);
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // There is nowhere to report it, and it must not cost a frame.
    }
  }

  /// Recursive, since a listener may call something that logs.
  std::recursive_mutex mutex;
  Level level = Level::info;
  Destination screen = screen_for({});
  Destination file;
  Listener listener;
  std::string status_line;
};

namespace {

thread_local Log* scoped_log = nullptr;

Log& process_log() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new Log;
  return *kept;
}

Log& this_threads_log() { return scoped_log != nullptr ? *scoped_log : process_log(); }

bool flush_channels(const std::vector<std::shared_ptr<Channel>>& channels,
                    const BackgroundWriter::GivesUp& gives_up) {
  bool is_written = true;
  for (const std::shared_ptr<Channel>& channel : channels) is_written &= channel->flush(gives_up);
  return is_written;
}

/// For a program that exits with a pipeline still open.
const struct FlushAtExit {
  ~FlushAtExit() {
    flush_channels(Channel::all(), [](Nanos stalled_for) { return stalled_for > kSecond; });
  }
} kFlushAtExit;

}  // namespace

Scope::Scope(std::shared_ptr<Log> log) : log_(std::move(log)), outer_(scoped_log) { scoped_log = log_.get(); }

Scope::~Scope() { scoped_log = outer_; }

std::shared_ptr<Log> current() { return scoped_log != nullptr ? scoped_log->shared_from_this() : nullptr; }

const std::vector<std::string>& level_names() {
  static const std::vector<std::string> kNames = {"trace", "debug",    "info", "warn",
                                                  "error", "critical", "off"};
  return kNames;
}

Level level_named(const std::string& name) {
  const auto found = std::find(level_names().begin(), level_names().end(), name == "warning" ? "warn" : name);
  if (found == level_names().end()) refuse("unknown log level \"{}\"{}", name, suggest(name, level_names()));
  return static_cast<Level>(found - level_names().begin());
}

void configure(const Settings& settings) { process_log().configure(settings); }

std::shared_ptr<Log> open(const Settings& settings, Listener listener) {
  auto log = std::make_shared<Log>();
  log->configure(settings);
  log->listener = std::move(listener);
  return log;
}

void close(Log& log) {
  flush(log);
  const std::lock_guard lock(log.mutex);
  log.level = Level::off;
  log.file = {};
  log.listener = nullptr;
}

void set_level(Level level) {
  Log& log = this_threads_log();
  const std::lock_guard lock(log.mutex);
  log.level = level;
}

void write(Level level, const std::string& message, const std::string& report) {
  Log& log = this_threads_log();
  const std::lock_guard lock(log.mutex);
  if (level < log.level) return;
  const std::string safe = redact(message);
  log.show(level, safe, report);
  log.file.write(level, safe, report);
  log.tell_of_losses(&Channel::take_first_complaint);
}

void fatal(const std::string& message) {
  Log& log = this_threads_log();
  const std::lock_guard lock(log.mutex);
  const std::string safe = redact(message);
  if (log.screen.line == json_line) {
    log.screen.write(Level::error, safe);
  } else {
    log.screen.channel->add(safe + "\n", log.screen.warning);
  }
  log.file.write(Level::error, safe);
}

void flush(Log& log) {
  const auto is_stuck = [](Nanos stalled_for) { return stalled_for > 3 * kSecond; };
  std::vector<std::shared_ptr<Channel>> channels;
  std::unique_lock lock(log.mutex);
  if (!log.listener) channels.push_back(log.screen.channel);
  if (log.file.channel) channels.push_back(log.file.channel);
  lock.unlock();
  flush_channels(channels, is_stuck);
  lock.lock();
  log.tell_of_losses(&Channel::take_count_of_unwritten);
  lock.unlock();
  flush_channels(channels, is_stuck);
}

bool flush_all(const std::function<bool(Nanos stalled_for)>& gives_up) {
  flush_channels(Channel::all(), gives_up);
  Log& log = process_log();
  std::unique_lock lock(log.mutex);
  log.tell_of_losses(&Channel::take_count_of_unwritten);
  lock.unlock();
  // Even a caller that has given up leaves a moment for those lines.
  const Nanos earliest = now() + kSecond / 5;
  return flush_channels(Channel::all(),
                        [&](Nanos stalled_for) { return now() > earliest && gives_up(stalled_for); });
}

void set_status_line(const std::string& line) {
  Log& log = this_threads_log();
  const std::lock_guard lock(log.mutex);
  if (isatty(STDERR_FILENO) == 0 || line == log.status_line) return;
  log.status_line = line;
  log.screen.channel->draw(kClearLine + line);
}

}  // namespace camlane::pipeline::log
