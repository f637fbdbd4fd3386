#include "pipeline/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <algorithm>

#include "pipeline/base/clock.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/base/json.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::pipeline::log {
namespace {

/// The loggers are our own, so that an application's spdlog set-up is left alone.
struct Destination {
  Destination(spdlog::sink_ptr sink, bool json, const char* text_pattern)
      : logger("camlane", std::move(sink)), json(json) {
    logger.set_pattern(json ? "%v" : text_pattern);
    logger.set_level(spdlog::level::trace);
    logger.flush_on(spdlog::level::trace);
  }

  spdlog::logger logger;
  bool json;
};

std::unique_ptr<Destination> console(bool json) {
  return std::make_unique<Destination>(std::make_shared<spdlog::sinks::stderr_color_sink_mt>(), json,
                                       "%H:%M:%S.%e %^%l%$ %v");
}

struct State {
  std::mutex mutex;
  Level level = Level::info;
  std::unique_ptr<Destination> screen = console(false);
  std::unique_ptr<Destination> file;
  std::string status_line;
};

State& state() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new State;
  return *kept;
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

void draw_status(const std::string& line) { std::fputs(("\r\033[K" + line).c_str(), stderr); }

}  // namespace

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

void configure(const Settings& settings) {
  State& log = state();
  const std::lock_guard lock(log.mutex);
  log.level = settings.level;
  const bool json = settings.format == Format::json;
  log.screen = console(json && settings.file.empty());
  log.file = nullptr;
  if (settings.file.empty()) return;
  try {
    const auto bytes = static_cast<std::size_t>(settings.max_mb * 1e6);
    log.file = std::make_unique<Destination>(std::make_shared<spdlog::sinks::rotating_file_sink_mt>(
                                                 settings.file.string(), bytes, settings.files - 1),
                                             json, "%Y-%m-%d %H:%M:%S.%e %l %v");
  } catch (const spdlog::spdlog_ex& error) {
    refuse("cannot write the log: {}", error.what());
  }
}

void write(Level level, const std::string& message, const std::string& report) {
  State& log = state();
  const std::lock_guard lock(log.mutex);
  if (level < log.level) return;
  const std::string safe = redact(message);
  if (!log.status_line.empty()) draw_status("");
  for (Destination* destination : {log.screen.get(), log.file.get()}) {
    if (destination == nullptr) continue;
    const std::string line = destination->json ? json_line(level, safe, report) : safe;
    destination->logger.log(static_cast<spdlog::level::level_enum>(level), spdlog::string_view_t(line));
  }
  if (!log.status_line.empty()) draw_status(log.status_line);
}

void fatal(const std::string& message) {
  State& log = state();
  const std::lock_guard lock(log.mutex);
  const std::string safe = redact(message);
  const std::string line = json_line(Level::error, safe, "");
  std::fputs(((log.screen->json ? line : safe) + "\n").c_str(), stderr);
  if (log.file) log.file->logger.log(spdlog::level::err, spdlog::string_view_t(log.file->json ? line : safe));
}

void set_status_line(const std::string& line) {
  State& log = state();
  const std::lock_guard lock(log.mutex);
  if (isatty(STDERR_FILENO) == 0 || line == log.status_line) return;
  log.status_line = line;
  draw_status(line);
}

}  // namespace camlane::pipeline::log
