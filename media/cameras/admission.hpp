#pragma once

#include "media/packet.hpp"

// Which of a camera's packets are decoded, and which of their pictures are shown.
namespace camlane::media {

/// Drops packets that have waited too long for the decoder, up to the next key frame. It is given the time.
class LoadShedder {
 public:
  bool admits(const Packet& packet, Nanos entered, Nanos moment);
  /// When to decode a packet that is admitted. A burst is spread out while there is time, since the queues
  /// after the decoder are short. Any other packet is due at once.
  Nanos due_time(const Packet& packet, Nanos entered, Nanos moment);

 private:
  std::int64_t packets_ = 0;
  Nanos warm_from_ = 0;
  bool skipping_ = false;
  Nanos last_time_ = 0;
  Nanos last_due_ = 0;
};

/// Tells the pictures that are half drawn because decoding began in mid-stream: those within the first intra
/// refresh, and those that lead an open key frame.
class HalfDrawnPictures {
 public:
  /// The next packet does not follow on from the last.
  void start_afresh() { is_at_start_ = true; }
  /// For each packet that is decoded.
  bool includes(const Packet& packet);

 private:
  bool is_at_start_ = true;
  int refresh_left_ = 0;
  bool awaits_whole_picture_ = false;
  /// The first whole picture's time, while pictures that are shown before it may still come.
  std::optional<Nanos> whole_from_;
};

}  // namespace camlane::media
