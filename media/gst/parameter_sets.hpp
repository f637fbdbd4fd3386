#pragma once

#include "media/gst/library.hpp"

namespace camlane::media {

/// Lets an H.264 or H.265 byte stream start at any key frame. The parsers repeat the parameter sets only at
/// IDR frames, and an open group's key frame is none.
class ParameterSets {
 public:
  /// The key frame, with the last sets put before it if it lacks its own.
  Owned<GstBuffer> complete(GstBuffer* key_frame, const GstCaps* caps);

 private:
  std::string last_;
};

}  // namespace camlane::media
