#pragma once

#include "stages/recording/stored_run.hpp"

namespace camlane::stages {

/// What is left of one camera's recording.
struct CameraContents {
  std::string name;
  std::uintmax_t bytes = 0;
  int segments = 0;
  /// In UTC, by their starts. A gap lies between any two.
  std::vector<TimeSpan> spans = {};
};

/// For each of its cameras. It takes the size of each file, and reads at most the end of each camera's last.
std::vector<CameraContents> contents_of(const StoredRun& run);

/// Adds `more` to those of the same names, and appends the others.
void add_contents(std::vector<CameraContents>& all, const std::vector<CameraContents>& more);

}  // namespace camlane::stages
