#include "tools/cli/replayed_recordings.hpp"

#include "media/uri.hpp"
#include "stages/sources/path_source.hpp"

namespace camlane::tools {

RecordingChoice::Choice& RecordingChoice::choice_of(const fs::path& folder) {
  const fs::path name = folder.empty() ? "." : folder;
  std::error_code error;
  const fs::path real_path = fs::canonical(name, error);
  const auto [found, is_new] = choices_.try_emplace(error ? name : real_path, Choice{name});
  // Only the clock leads from one run to another.
  if (is_new && (request_.is_by_clock() || fs::exists(name / stages::kIndexName, error)))
    found->second.runs = stages::read_runs(name);
  return found->second;
}

std::map<std::string, std::string> RecordingChoice::match(const fs::path& folder,
                                                          const std::vector<std::string>& cameras) {
  const std::vector<fs::path> runs = stages::find_runs(folder);
  if (runs.empty()) return {};
  const fs::path& chosen = request_.is_by_clock() ? folder : runs.back();
  if (chosen != folder) log::info("replaying the newest recording, {}", chosen.string());
  return stages::pair_cameras(chosen, stages::cameras_of(choice_of(chosen).runs), cameras);
}

bool RecordingChoice::add_camera(const CameraConfig& camera) {
  if (!media::names_a_path(camera.uri)) return false;
  fs::path path = stages::path_of_camera(camera);
  if (!path.has_filename()) path = path.parent_path();
  if (std::error_code error; fs::exists(path, error) && !fs::is_directory(path, error)) return false;
  Choice& choice = choice_of(path.parent_path());
  if (!contains(stages::cameras_of(choice.runs), path.filename().string())) return false;
  choice.cameras[camera.name] = path.filename();
  return true;
}

void RecordingChoice::select(Choice& choice) const {
  const fs::path& folder = choice.folder;
  std::map<std::string, std::string> names;
  for (const auto& [name, recorded] : choice.cameras) names[recorded] = name;
  stages::Selection selection = stages::select_span(choice.runs, request_);
  try {
    const stages::TimeSpan used = stages::account_for(selection, choice.runs, names, folder);
    log::info("replaying {}, {:.3f} s of {}", stages::utc_text(used), to_seconds(used.to - used.from),
              folder.string());
  } catch (const Refusal& nothing_there) {
    // With --start, the run itself fails if no camera has a frame, as it does for files.
    if (choices_.size() == 1 && request_.start.value_or(0) == 0) throw;
    log::warn("{}", nothing_there.what());
  }
  choice.excerpt = std::move(selection.excerpt);
}

/// Recordings of several machines.
void RecordingChoice::align_by_the_clock() {
  std::vector<stages::Excerpt*> excerpts;
  for (auto& [folder, choice] : choices_) {
    if (!choice.excerpt.parts.empty()) excerpts.push_back(&choice.excerpt);
  }
  if (excerpts.empty()) refuse("none of the recordings has any video in this span");
  if (excerpts.size() > 1) stages::lay_out_together(excerpts);
}

void RecordingChoice::choose_for(Config& config) {
  std::vector<std::string> others;
  for (const CameraConfig& camera : config.cameras) {
    if (!add_camera(camera)) others.push_back(camera.name);
  }
  std::erase_if(choices_, [](const auto& entry) { return entry.second.cameras.empty(); });
  if (request_.is_by_clock() && choices_.empty())
    refuse(
        "--from and --to need a recording, and no camera is given one. For video files, use --start and "
        "--duration");
  if (request_.is_by_clock() && !others.empty())
    log::warn("--from and --to apply only to recordings, and so not to {}", join(others));
  for (auto& [folder, choice] : choices_) select(choice);
  if (request_.is_by_clock()) align_by_the_clock();
  for (auto& [folder, choice] : std::exchange(choices_, {})) {
    const auto excerpt = std::make_shared<const stages::Excerpt>(std::move(choice.excerpt));
    std::vector<fs::path> inputs = stages::files_of(choice.runs);
    for (const auto& [name, recorded] : choice.cameras)
      config.sections.edit<stages::ReplayedRecordings>().feeds[name] = {excerpt, recorded,
                                                                        std::exchange(inputs, {})};
  }
}

}  // namespace camlane::tools
