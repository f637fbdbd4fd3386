#pragma once

#include "stages/recording/selection.hpp"
#include "tools/common.hpp"

namespace camlane::tools {

/// The folder that feeds each camera, among those `recorded` in `folder`: by name, or in order if no name
/// matches.
std::map<std::string, std::string> pair_cameras(const fs::path& folder,
                                                const std::vector<std::string>& recorded,
                                                const std::vector<std::string>& cameras);

/// The folder that feeds each camera, from one recording or the newest in a folder of them.
/// Empty if `folder` is neither.
std::map<std::string, std::string> match_recording(const fs::path& folder,
                                                   const std::vector<std::string>& cameras);

/// Chooses what a replay plays of its recordings, once for all their cameras.
class RecordingChoice {
 public:
  explicit RecordingChoice(const stages::SpanRequest& request) : request_(request) {}

  /// The path that feeds each camera. Empty if `folder` is neither a recording nor a folder of them.
  std::map<std::string, std::string> match(const fs::path& folder, const std::vector<std::string>& cameras);
  /// Gives the cameras whose `uri` is one of a recording their excerpt, and logs its span and what it lacks.
  void choose_for(Config& config);

 private:
  struct Choice {
    fs::path folder;
    std::vector<stages::StoredRun> runs = {};
    /// The config's cameras, each with the one that it was recorded as.
    std::map<std::string, std::string> cameras = {};
    stages::Excerpt excerpt = {};
  };

  Choice& choice_of(const fs::path& folder);
  /// False if it does not play a recording.
  bool add_camera(const CameraConfig& camera);
  void select(Choice& choice) const;
  void align_by_the_clock();

  stages::SpanRequest request_;
  /// By the folder's real path.
  std::map<fs::path, Choice> choices_;
};

}  // namespace camlane::tools
