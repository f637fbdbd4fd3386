#pragma once

#include "stages/recording/excerpt.hpp"

namespace camlane::stages {

struct WrittenClip {
  /// What each camera's frames cover of the span. One that has no frame in it is not here.
  std::map<std::string, TimeSpan> utc;
  /// A message for each segment that it lacks, whole or in part.
  std::vector<std::string> faults;
};

/// Copies these cameras' part of an excerpt into an empty folder, as a recording of its own. The index is
/// written last.
WrittenClip write_clip(const Excerpt& excerpt, const std::vector<std::string>& cameras,
                       const fs::path& folder);

}  // namespace camlane::stages
