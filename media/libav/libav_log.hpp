#pragma once

#include <atomic>
#include <cstdint>
#include <set>
#include <utility>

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

/// Hears of damage that the demuxer whose `opaque` it is has met, on the thread that reads. A packet's mark
/// as corrupt is not enough: FFmpeg 4.4's parsers drop it, Matroska sets none, and nor does a transport
/// stream that states its packets' lengths where they are lost whole.
class DemuxerWatch {
 public:
  DemuxerWatch();
  ~DemuxerWatch();
  DemuxerWatch(const DemuxerWatch&) = delete;
  DemuxerWatch& operator=(const DemuxerWatch&) = delete;

  void note_counter_skip(int pid, std::int64_t position);
  /// Whether that stream's continuity counter has skipped up to this byte, since the last call.
  bool take_counter_skip(int pid, std::int64_t position);

  void note_torn_end() { has_torn_end_ = true; }
  /// Whether the input has ended inside a packet, since the last call.
  bool take_torn_end() { return std::exchange(has_torn_end_, false); }

 private:
  /// The position, then the stream. A set, since FFmpeg reads parts of a file twice.
  std::set<std::pair<std::int64_t, int>> counter_skips_;
  bool has_torn_end_ = false;
};

}  // namespace camlane::media
