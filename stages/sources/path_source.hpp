#pragma once

#include "stages/sources/sources.hpp"

namespace camlane::stages {

bool has_video_extension(const fs::path& path);

/// From the config's folder, for a camera whose URI is a path.
fs::path path_of_camera(const CameraConfig& camera);

/// Also a link to one that is unplugged.
bool is_video_device(const fs::path& path);

/// For a camera whose URI is a path: a device, a file, pictures, a recording, or standard input.
std::unique_ptr<Source> make_path_source(const SourceSetup& setup);

}  // namespace camlane::stages
