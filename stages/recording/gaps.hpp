#pragma once

#include "stages/recording/excerpt.hpp"

namespace camlane::stages {

/// In one line, of each stretch of over a second in which the excerpt goes on and the camera has no video.
/// `name` is what the user calls it.
void warn_of_gaps(const Excerpt& excerpt, const std::string& camera, const std::string& name);

}  // namespace camlane::stages
