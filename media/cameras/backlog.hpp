#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "media/packet.hpp"

namespace camlane::media {

struct WaitingPacket {
  Packet packet;
  Nanos entered = 0;
  /// The network lost part of it.
  bool is_damaged = false;
};

/// The packets between a camera's thread and its decoder's.
class Backlog {
 public:
  /// A live camera must not wait, since a packet's arrival is its time. So its backlog may grow long.
  explicit Backlog(bool live) : most_packets_(live ? 100'000 : 4) {}

  /// Waits for room. Returns false once it is closed.
  bool push(WaitingPacket waiting);
  /// Waits. Gives none once it is closed and empty.
  std::optional<WaitingPacket> pop();
  void close();

 private:
  std::size_t most_packets_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<WaitingPacket> packets_;
  std::size_t bytes_ = 0;
  bool closed_ = false;
};

}  // namespace camlane::media
