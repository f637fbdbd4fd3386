#include "tools/cli/replayed_recordings.hpp"

#include "media/uri.hpp"
#include "stages/recording/index.hpp"
#include "stages/sources/path_source.hpp"

namespace camlane::tools {

std::map<std::string, std::string> pair_cameras(const fs::path& folder,
                                                const std::vector<std::string>& recorded,
                                                const std::vector<std::string>& cameras) {
  const bool by_name = std::any_of(cameras.begin(), cameras.end(),
                                   [&](const std::string& camera) { return contains(recorded, camera); });
  std::map<std::string, std::string> folders;
  std::vector<std::string> pairs;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    if (by_name ? !contains(recorded, cameras[i]) : i >= recorded.size()) {
      refuse(
          "the recording {} has no camera \"{}\"; it has {}. To pair them yourself, pass {}={}/CAMERA for "
          "each",
          folder.string(), cameras[i], join(recorded), cameras[i], folder.string());
    }
    folders[cameras[i]] = (folder / (by_name ? cameras[i] : recorded[i])).string();
    if (!by_name) pairs.push_back(fmt::format("{} plays {}", cameras[i], recorded[i]));
  }
  if (!by_name)
    log::info("no camera's name is in {}, so they are paired in order: {}", folder.string(), join(pairs));
  std::vector<std::string> skipped;
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    if (by_name ? !contains(cameras, recorded[i]) : i >= cameras.size()) skipped.push_back(recorded[i]);
  }
  if (!skipped.empty())
    log::warn("{} has cameras that the config lacks, which are not replayed: {}", folder.string(),
              join(skipped));
  return folders;
}

std::map<std::string, std::string> match_recording(const fs::path& folder,
                                                   const std::vector<std::string>& cameras) {
  const std::vector<fs::path> runs = stages::find_runs(folder);
  if (runs.empty()) return {};
  if (runs.back() != folder) log::info("replaying the newest recording, {}", runs.back().string());
  return pair_cameras(runs.back(), stages::read_index(runs.back()).cameras, cameras);
}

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
  return pair_cameras(chosen, stages::cameras_of(choice_of(chosen).runs), cameras);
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
