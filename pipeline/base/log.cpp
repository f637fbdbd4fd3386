#include "pipeline/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "pipeline/base/clock.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/base/json.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::pipeline::log {

/// The loggers are our own, so that an application's spdlog set-up is left alone.
class Destination {
 public:
  Destination(spdlog::sink_ptr sink, bool json, const char* pattern)
      : logger_("camlane", std::move(sink)), json_(json) {
    logger_.set_pattern(json ? "%v" : pattern);
    logger_.set_level(spdlog::level::trace);
    logger_.flush_on(spdlog::level::trace);
  }

  [[nodiscard]] bool is_json() const { return json_; }
  void write(Level level, const std::string& line) {
    logger_.log(static_cast<spdlog::level::level_enum>(level), spdlog::string_view_t(line));
  }

 private:
  spdlog::logger logger_;
  bool json_;
};

namespace {

std::unique_ptr<Destination> console(bool json) {
  return std::make_unique<Destination>(std::make_shared<spdlog::sinks::stderr_color_sink_mt>(), json,
                                       "%H:%M:%S.%e %^%l%$ %v");
}

/// Logs that name one file share its sink, or each would rotate the other's lines away.
spdlog::sink_ptr file_sink(const Settings& settings) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::weak_ptr<spdlog::sinks::sink>> open_files;
  const std::lock_guard lock(mutex);
  std::erase_if(open_files, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<spdlog::sinks::sink>& known =
      open_files[std::filesystem::absolute(settings.file).lexically_normal()];
  if (spdlog::sink_ptr shared = known.lock()) return shared;
  try {
    const auto bytes = static_cast<std::size_t>(settings.max_mb * 1e6);
    auto sink = std::make_shared<spdlog::sinks::rotating_file_sink_mt>(settings.file.string(), bytes,
                                                                       settings.files - 1);
    known = sink;
    return sink;
  } catch (const spdlog::spdlog_ex& error) {
    refuse("cannot write the log: {}", error.what());
  }
}

std::string json_line(Level level, const std::string& message, const std::string& report) {
  const Nanos moment = utc_now();
  Json line = {{"time", fmt::format("{}.{:03}Z", format_utc(moment, "%Y-%m-%dT%H:%M:%S"),
                                    moment / kMillisecond % 1000)},
               {"level", level_names().at(static_cast<std::size_t>(level))},
               {"message", report.empty() ? message : message.substr(0, message.find('\n'))}};
  if (!report.empty()) line["report"] = Json::parse(report);
  return to_text(line);
}

/// Made here and not by the sink's pattern, since logs of both formats may share a file's sink.
std::string file_line(Level level, const std::string& message) {
  const spdlog::details::log_msg entry("", static_cast<spdlog::level::level_enum>(level), message);
  spdlog::memory_buf_t line;
  spdlog::pattern_formatter("%Y-%m-%d %H:%M:%S.%e %l %v", spdlog::pattern_time_type::local, "")
      .format(entry, line);
  return {line.data(), line.size()};
}

void draw_status(const std::string& line) { std::fputs(("\r\033[K" + line).c_str(), stderr); }

}  // namespace

class Log : public std::enable_shared_from_this<Log> {
 public:
  void configure(const Settings& settings) {
    const std::lock_guard lock(mutex);
    const bool json = settings.format == Format::json;
    level = settings.level;
    screen = console(json && settings.file.empty());
    file = nullptr;
    if (!settings.file.empty()) file = std::make_unique<Destination>(file_sink(settings), json, "%v");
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
  std::unique_ptr<Destination> screen = console(false);
  std::unique_ptr<Destination> file;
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
  const std::lock_guard lock(log.mutex);
  log.level = Level::off;
  log.file = nullptr;
  log.listener = nullptr;
}

void write(Level level, const std::string& message, const std::string& report) {
  Log& log = this_threads_log();
  const std::lock_guard lock(log.mutex);
  if (level < log.level) return;
  const std::string safe = redact(message);
  if (!log.status_line.empty()) draw_status("");
  if (log.listener) log.tell_listener(level, safe);
  if (!log.listener) log.screen->write(level, log.screen->is_json() ? json_line(level, safe, report) : safe);
  if (log.file)
    log.file->write(level, log.file->is_json() ? json_line(level, safe, report) : file_line(level, safe));
  if (!log.status_line.empty()) draw_status(log.status_line);
}

void fatal(const std::string& message) {
  Log& log = this_threads_log();
  const std::lock_guard lock(log.mutex);
  const std::string safe = redact(message);
  const std::string line = json_line(Level::error, safe, "");
  std::fputs(((log.screen->is_json() ? line : safe) + "\n").c_str(), stderr);
  if (log.file) log.file->write(Level::error, log.file->is_json() ? line : file_line(Level::error, safe));
}

void set_status_line(const std::string& line) {
  Log& log = this_threads_log();
  const std::lock_guard lock(log.mutex);
  if (isatty(STDERR_FILENO) == 0 || line == log.status_line) return;
  log.status_line = line;
  draw_status(line);
}

}  // namespace camlane::pipeline::log
