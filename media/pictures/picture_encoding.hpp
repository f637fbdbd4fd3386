#pragma once

#include "media/common.hpp"

namespace camlane::media {

inline constexpr int kJpegQuality = 95;

/// `extension` is .png or .jpg; the picture is grey or RGBA in host memory.
std::string encode_picture(const ImageView& view, const std::string& extension,
                           int jpeg_quality = kJpegQuality);

}  // namespace camlane::media
