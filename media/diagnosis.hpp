#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// A line of `camlane doctor`.
struct Finding {
  /// `absent` is something that this machine can do without.
  enum class Result { works, absent, fails };
  Result result;
  std::string subject;
  /// What was used, or what went wrong and the fix.
  std::string detail;
};

/// Looks for the elements that camlane needs, and runs a few frames through each decoder and encoder.
std::vector<Finding> try_gstreamer(Device& device);

/// GStreamer pipelines and connections that would not stop, and whose threads make a normal exit unsafe.
int stuck_pipes();

}  // namespace camlane::media
