#pragma once

#include <spdlog/fmt/fmt.h>

#include <filesystem>
#include <string>

#include "pipeline/base/text.hpp"

/// The log goes to standard error, and to a rotating file if one is set. Passwords never reach either.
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
void configure(const Settings& settings);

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
