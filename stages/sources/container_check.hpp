#pragma once

#include "stages/names.hpp"

namespace camlane::stages {

/// What a file's outermost structure shows. Demuxers end a cut file as if it were whole, and hang on some.
enum class ContainerState { plausible, empty, text, cut_short, mp4_without_index };

ContainerState check_container(const fs::path& path);

}  // namespace camlane::stages
