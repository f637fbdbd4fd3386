#include "tools/cli/commands.hpp"
#include "tools/cli/replayed_recordings.hpp"
#include "tools/cli/signals.hpp"

namespace camlane::tools {
namespace {

std::map<std::string, std::string> match_files(const std::vector<std::string>& files,
                                               const std::vector<std::string>& cameras,
                                               RecordingChoice& recordings) {
  std::error_code error;
  if (files.size() == 1 && fs::is_directory(files[0], error)) {
    if (auto recorded = recordings.match(files[0], cameras); !recorded.empty()) return recorded;
  }
  std::map<std::string, std::string> matched;
  std::vector<std::string> in_order;
  for (const std::string& file : files) {
    const std::size_t equals = file.find('=');
    const std::string name = file.substr(0, equals);
    if (equals != std::string::npos && contains(cameras, name)) {
      if (!matched.emplace(name, file.substr(equals + 1)).second)
        refuse("camera \"{}\" is given two files", name);
    } else if (equals != std::string::npos && name.find_first_of("/:") == std::string::npos &&
               !fs::exists(file, error)) {
      refuse("{}: the config has no camera \"{}\"{}", file, name, suggest(name, cameras));
    } else {
      in_order.push_back(file);
    }
  }
  auto next = in_order.begin();
  for (const std::string& camera : cameras) {
    if (next != in_order.end() && !matched.contains(camera)) matched[camera] = *next++;
  }
  if (next != in_order.end())
    refuse(
        "there are {} files, and the config has only {} camera{}: {}. A pattern for pictures needs quotes, "
        "and `camlane batch` replays each of many files",
        files.size(), cameras.size(), cameras.size() > 1 ? "s" : "", join(cameras));
  return matched;
}

}  // namespace

int replay_command(RunFlags flags, const ReplayFlags& replay) {
  watch_signals();
  auto request = stages::SpanRequest::between(replay.span.from, replay.span.to);
  if (replay.start) request.start = from_seconds(*replay.start);
  if (flags.duration) request.length = from_seconds(*flags.duration);
  RecordingChoice recordings(request);
  flags.config.overrides.for_replay = true;
  flags.config.overrides.feed_cameras = [&](const std::vector<std::string>& cameras) {
    return match_files(replay.files, cameras, recordings);
  };
  RunOptions options = {.start = from_seconds(replay.start.value_or(0)),
                        .realtime = replay.realtime,
                        .replay = true,
                        .show_progress = true};
  if (flags.duration) options.media_time = from_seconds(*flags.duration);
  Config config = flags.config.load();
  log::configure(log_settings_of(config, true));
  recordings.choose_for(config);
  return run_config(std::move(config), flags, options);
}

}  // namespace camlane::tools
