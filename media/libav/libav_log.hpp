#pragma once

#include <atomic>

namespace camlane::media {

/// Sends FFmpeg's messages to the debug log, in place of standard error.
void capture_libav_log();

/// Hears of damage that the decoder whose `opaque` it is has concealed. A frame's own flags are not enough:
/// the H.265 decoder sets none, and before FFmpeg 6.1 the H.264 one loses them between its threads.
class ConcealmentWatch {
 public:
  ConcealmentWatch();
  ~ConcealmentWatch();
  ConcealmentWatch(const ConcealmentWatch&) = delete;
  ConcealmentWatch& operator=(const ConcealmentWatch&) = delete;

  /// Whether there has been any since the last call.
  bool take() { return has_heard_.exchange(false); }

 private:
  std::atomic<bool> has_heard_ = false;
};

}  // namespace camlane::media
