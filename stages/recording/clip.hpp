#pragma once

#include "stages/recording/excerpt.hpp"

namespace camlane::stages {

/// Copies these cameras' part of an excerpt into an empty folder, as a recording of its own. Returns a
/// message for each segment that it lacks, whole or in part. The index is written last.
std::vector<std::string> write_clip(const Excerpt& excerpt, const std::vector<std::string>& cameras,
                                    const fs::path& folder);

}  // namespace camlane::stages
