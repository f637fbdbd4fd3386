#pragma once

#include "media/gst/library.hpp"

namespace camlane::media {

/// What a compressed stream says of its colour.
struct ColorTags {
  /// None if it is untagged.
  std::optional<kernels::Matrix> matrix;
  bool full_range = false;
};

/// From the parameter set of an H.264 or H.265 stream, in its caps or else in `key_frame`. None if there is
/// no such set. The caps' own colorimetry is not enough: qtdemux loses an MP4's full range, and the parsers
/// and decoders pass that on.
std::optional<ColorTags> read_color_tags(const GstCaps* caps, GstBuffer* key_frame);

std::optional<kernels::Matrix> matrix_of(int gst_color_matrix);

}  // namespace camlane::media
