#pragma once

#include "media/libav/libav.hpp"
#include "media/packet.hpp"

namespace camlane::media {

/// What the container says of a track. Its `parameters` are left to the caller.
CodedFormat format_of_track(const AVStream& track);

/// The same in GStreamer's words, for its decoders and muxers. H.264 and H.265 are byte streams. A rate
/// of 0 is unknown.
Owned<GstCaps> caps_of_track(const CodedFormat& format, double fps);

/// Whether camlane's recordings can hold this codec.
bool can_be_recorded(const CodedFormat& format);

}  // namespace camlane::media
