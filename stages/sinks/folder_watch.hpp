#pragma once

#include "pipeline/files/held_path.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {

/// For an output that writes a file a frame, and so has none open that could show that its folder is gone.
class FolderWatch {
 public:
  /// After each file.
  void note_written(const PathPattern& pattern, const std::string& run) {
    if (held_) return;
    // A frame's own folder, like its file, is the user's to take away.
    path_ = pattern.expand({.frame = 0, .run = run}).parent_path();
    for (fs::path other = pattern.expand({.frame = 1, .run = run, .time = kSecond}).parent_path();
         other != path_;) {
      other = other.parent_path();
      path_ = path_.parent_path();
    }
    if (path_.empty()) path_ = ".";
    held_.emplace(path_);
  }

  [[nodiscard]] bool has_gone() const { return held_ && !held_->is_in_place(); }

  /// As `Sink::find_loss`.
  std::string find_loss() {
    if (!has_gone()) return "";
    held_.reset();
    return "the folder " + loss_of(path_);
  }

 private:
  fs::path path_;
  std::optional<HeldPath> held_;
};

}  // namespace camlane::stages
