#pragma once

#include "media/coded_format.hpp"

namespace camlane::media {

struct SequenceHeader {
  ColorTags color;
  kernels::Rect shown = {};
  Size pixel_shape = {1, 1};
  /// 0 if it states none.
  double fps = 0;
};

/// From the parameter sets of an H.264 or H.265 byte stream. Containers and GStreamer's parsers often lose
/// what these say.
std::vector<SequenceHeader> read_sequence_headers(std::string sets, VideoCodec codec);

/// Those of the first.
ColorTags read_color_tags(std::string sets, VideoCodec codec);

/// What is left of the coded picture after cropping, for each sequence parameter set among them.
std::vector<kernels::Rect> read_shown_parts(std::string sets, VideoCodec codec);

std::optional<kernels::Matrix> matrix_of(int gst_color_matrix);

}  // namespace camlane::media
