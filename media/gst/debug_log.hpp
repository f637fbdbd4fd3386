#pragma once

#include <atomic>
#include <memory>

namespace camlane::media {

/// While one of these lives and GStreamer is in use, its debug log passes through camlane, which hides
/// passwords and looks for reports of damage. The last one puts GStreamer's own handler back. Any thread may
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

/// FFmpeg's decoders hide damage and tell only their log, from threads that inherit the name of the one that
/// opened them. This names the calling thread, and counts what its decoder's threads report.
std::shared_ptr<std::atomic<int>> count_concealed_errors();

}  // namespace camlane::media
