#pragma once

#include <opencv2/core.hpp>

#include "media/pictures/picture_encoding.hpp"

namespace camlane::media {

bool is_picture_file(const fs::path& path);

struct StillPicture {
  /// Upright, with eight bits: grey, BGR or RGBA.
  cv::Mat pixels;
  PixelFormat format;
  /// The file ends early, so part of the picture is made up.
  bool cut_short = false;

  [[nodiscard]] cv::Mat as_rgba() const;
};

StillPicture read_picture(const fs::path& path);

/// The pictures that a pattern (`%05d` or `*`) or a folder stands for, in natural order.
std::vector<fs::path> find_sequence(const fs::path& pattern);

}  // namespace camlane::media
