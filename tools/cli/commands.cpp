#include "tools/cli/commands.hpp"

#include "media/gst/stray_prints.hpp"
#include "pipeline/base/log_channel.hpp"

namespace camlane::tools {

Overrides ConfigFlags::all_overrides() const {
  Overrides all = overrides;
  if (!web.empty()) all.literals["web.listen"] = web;
  if (!backend.empty()) all.sets.push_back("backend=" + backend);
  if (!log_level.empty()) {
    const log::Level level = log::level_named(lower(log_level));
    all.sets.push_back("log.level=" + log::level_names().at(static_cast<std::size_t>(level)));
  }
  return all;
}

Config ConfigFlags::load() const {
  if (!log_level.empty()) log::configure({log::level_named(lower(log_level))});
  Config config = load_config(path, make_catalog ? make_catalog(path) : full_catalog(), all_overrides());
  // Streams beyond CUDA's 8 hardware queues wait on each other, and each further queue slows the start.
  const std::size_t streams = config.stages.size() + config.cameras.size() + 2;
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(std::clamp<std::size_t>(streams, 8, 32)).c_str(), 0);
  return config;
}

Size parse_size(const std::string& text, const char* flag) {
  const std::vector<std::string> parts = split(lower(text), 'x');
  const auto side = [&](const std::string& part) {
    const double value = parse_number(part).value_or(0);
    if (parts.size() != 2 || value < 2 || value > kernels::kMaxImageSide || value != std::floor(value))
      refuse("{} takes two whole numbers with an x between them, not \"{}\"", flag, text);
    return static_cast<int>(value);
  };
  return {side(parts.front()), side(parts.back())};
}

void print(const std::string& text) {
  // On a terminal, what was logged before should stand before.
  log::Channel::standard_error()->flush([](Nanos stalled_for) { return stalled_for > kSecond / 10; });
  FILE* out = media::standard_output();
  if ((std::fputs(text.c_str(), out) < 0 || std::fflush(out) != 0) && errno != EPIPE)
    fail("cannot write to standard output: {}", errno_text());
}

}  // namespace camlane::tools
