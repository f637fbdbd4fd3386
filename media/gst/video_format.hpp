#pragma once

#include <gst/video/video.h>

#include "media/coded_format.hpp"
#include "media/gst/library.hpp"

namespace camlane::media {

/// Is given a frame with the sample that it is in, on the streaming thread. False stops the stream.
using FrameHandler = std::function<bool(Frame, Owned<GstSample>)>;

/// For raw video in system memory, in any format that the kernels read.
Owned<GstElement> make_frame_sink(FrameHandler handler);
/// The frame's lease keeps the buffer mapped, and out of its maker's hands.
Frame map_frame(GstSample* sample);
FrameFormat raw_format_of(const GstCaps* caps);

/// Such as video/x-h264. Empty for empty caps.
std::string media_type_of(const GstCaps* caps);
CodedFormat coded_format_of(const GstCaps* caps);
/// The parser that makes a stream fit any decoder or muxer; empty if it needs none.
std::string parser_for(const GstCaps* caps);

/// From GStreamer's image-orientation tag.
kernels::Orientation orientation_of(const std::string& tag);

/// As caps have it.
std::string colorimetry_of(kernels::Color color);
Owned<GstCaps> caps_of(const FrameFormat& format, double fps);

ImageView view_of(const GstVideoFrame& frame, const ImageFormat& format, Memory memory);

}  // namespace camlane::media
