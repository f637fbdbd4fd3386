#pragma once

#include "media/coded_format.hpp"
#include "media/gst/handles.hpp"

namespace camlane::media {

/// The first video track of a session description.
struct SdpTrack {
  /// For SETUP. Where cameras differ in what a control means, there is a second to try.
  std::vector<std::string> urls;
  /// For the requests that are about the whole session.
  std::string session_url;
  /// For PLAY.
  std::string range;
  int payload_type = 0;
  int clock_rate = 0;
  /// H.264 or H.265 if `RtpDepacketizer` takes it.
  VideoCodec codec = VideoCodec::other;
  /// Those that look like parameter sets, as a byte stream. They may yet be wrong.
  std::string parameter_sets;
  /// For GStreamer's depayloaders, which take the other codecs.
  Owned<GstCaps> caps;
};

/// `base` is what relative URLs count from. Throws if there is no video.
SdpTrack find_video_track(std::string_view description, const std::string& base);

}  // namespace camlane::media
