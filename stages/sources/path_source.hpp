#pragma once

#include "stages/sources/sources.hpp"

namespace camlane::stages {

bool has_video_extension(const fs::path& path);

/// Also a link to one that is unplugged.
bool is_video_device(const fs::path& path);

/// For a camera whose URI is a path: a device, a file, pictures, a recording, or standard input.
std::unique_ptr<Source> make_path_source(const SourceSetup& setup);

}  // namespace camlane::stages
