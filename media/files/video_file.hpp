#pragma once

#include "media/decode/video_reader.hpp"

namespace camlane::media {

/// Opens a video file as far as its first frame from `request.start`. Null if it ends before that.
/// Refuses a file that has no frame at all, by cause.
std::unique_ptr<VideoReader> open_video_file(const std::string& camera, const fs::path& path,
                                             DecodeRequest request);

}  // namespace camlane::media
