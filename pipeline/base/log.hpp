#pragma once

#include <spdlog/fmt/fmt.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "pipeline/base/clock.hpp"
#include "pipeline/base/text.hpp"

/// A log goes to standard error or to a listener, and to a rotating file if one is set. Passwords reach none
/// of them. A thread writes to the process's log, unless a `Scope` gives it another. Any thread may call all
/// of this, and only `flush`, `flush_all` and `close` wait for a file or for standard error.
namespace camlane::pipeline::log {

enum class Level { trace, debug, info, warn, error, critical, off };

enum class Format { text, json };

struct Settings {
  Level level = Level::info;
  std::filesystem::path file = {};
  /// Of the file, or of standard error if there is no file.
  Format format = Format::text;
  double max_mb = 10;
  int files = 5;
  double table_interval_s = 1;
};

const std::vector<std::string>& level_names();
Level level_named(const std::string& name);
/// Sets up the process's log.
void configure(const Settings& settings);

/// Of the log that this thread writes to.
void set_level(Level level);

class Log;
/// Is called for one message at a time.
using Listener = std::function<void(Level level, const std::string& message)>;

/// A log for one pipeline of several. A listener takes the place of standard error.
std::shared_ptr<Log> open(const Settings& settings, Listener listener);
/// Waits until its lines so far are written, unless a place that they go to is stuck.
void flush(Log& log);
/// The same for every log, before the process ends. `gives_up` is told how long a write has taken. Returns
/// false if a thread is still stuck in one.
bool flush_all(const std::function<bool(Nanos stalled_for)>& gives_up);
/// Flushes it. Once it returns nothing more is written, even by threads that still hold the log.
void close(Log& log);
/// Null for the process's.
std::shared_ptr<Log> current();

class Scope {
 public:
  explicit Scope(std::shared_ptr<Log> log);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  std::shared_ptr<Log> log_;
  Log* outer_;
};

/// The same function, which writes to this thread's log on whichever thread it is called.
template <class Function>
auto with_current(Function function) {
  return [log = current(), function = std::move(function)](auto&&... arguments) {
    const Scope scope(log);
    return function(std::forward<decltype(arguments)>(arguments)...);
  };
}

/// `report`, if given, is a JSON object that JSON lines carry in place of all but the message's first line.
void write(Level level, const std::string& message, const std::string& report = {});

/// Why the program ends: plain on standard error at any level, so that editors can follow a file and line.
void fatal(const std::string& message);

/// A line that stays below the log on a terminal, until an empty one replaces it.
void set_status_line(const std::string& line);

template <class... Arguments>
void debug(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::debug, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::info, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::warn, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::error, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace camlane::pipeline::log
