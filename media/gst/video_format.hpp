#pragma once

#include <gst/video/video.h>

#include "media/gst/stream_tags.hpp"

namespace camlane::media {

/// Raw video in system memory, in every format that the kernels read.
std::string readable_caps();

/// The format of decoded frames. `coded` is what went into the decoder, if there was one.
FrameFormat format_of(const GstVideoInfo& decoded, const GstCaps* coded,
                      const std::optional<ColorTags>& in_stream = {});

/// From GStreamer's image-orientation tag.
kernels::Orientation orientation_of(const std::string& tag);

Owned<GstCaps> caps_of(const FrameFormat& format, double fps);

ImageView view_of(const GstVideoFrame& frame, const ImageFormat& format, Memory memory);

}  // namespace camlane::media
