#pragma once

#include "media/gst/library.hpp"

// GStreamer's video library does not describe video/x-bayer, so its caps and buffers are read here.
namespace camlane::media {

inline constexpr const char* kBayerType = "video/x-bayer";

/// Those that the kernels read come first. The others follow, so that they can be refused by name.
std::string bayer_caps();
/// The frame's lease keeps the buffer mapped.
Frame map_bayer_frame(GstBuffer* buffer, const GstCaps* caps);

}  // namespace camlane::media
