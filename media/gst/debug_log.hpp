#pragma once

namespace camlane::media {

/// While one of these lives and GStreamer is in use, its debug log passes through camlane, which hides
/// passwords. The last one puts GStreamer's own handler back. Any thread may
/// make or destroy one.
class DebugLogCapture {
 public:
  DebugLogCapture();
  ~DebugLogCapture();
  DebugLogCapture(const DebugLogCapture&) = delete;
  DebugLogCapture& operator=(const DebugLogCapture&) = delete;

  /// For after GStreamer has started, which making one of these does not do.
  static void begin_if_wanted();
};

}  // namespace camlane::media
