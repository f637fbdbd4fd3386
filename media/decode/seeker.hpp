#pragma once

#include "media/packet.hpp"

namespace camlane::media {

/// Passes over the packets before a start, and counts their frames without decoding them. It lets through the
/// group in which the start lies, so some frames before the start still come out. If that group is not
/// closed, the one before it goes first, with its frames hidden.
class Seeker {
 public:
  /// `start` counts from the stream's first frame, or from `origin` if that is earlier.
  explicit Seeker(Nanos start, std::optional<Nanos> origin = {})
      : start_(start), has_arrived_(start <= 0), origin_(has_arrived_ ? std::nullopt : origin) {}

  /// Returns the packets to decode now.
  std::vector<Packet> add(Packet packet);
  /// So many frames were passed over by an index, and the next packet should be a key frame.
  void note_jump(std::int64_t frames);

  [[nodiscard]] bool has_arrived() const { return has_arrived_; }
  /// Whether a jump has left too little before the start to decode it from.
  [[nodiscard]] bool has_overshot() const { return has_arrived_ && lacks_key_frame_; }
  /// The time that `start` counts from, if it had to be looked for.
  [[nodiscard]] std::optional<Nanos> origin() const { return origin_; }
  [[nodiscard]] std::int64_t frames_seen() const { return frames_; }
  /// The frames before those that come out.
  [[nodiscard]] std::int64_t skipped() const { return skipped_; }

 private:
  void pass_key_frame(RandomAccess access);

  Nanos start_;
  bool has_arrived_;
  std::optional<Nanos> origin_;
  std::int64_t frames_ = 0;
  std::int64_t skipped_ = 0;
  std::vector<Packet> lead_in_;
  std::vector<Packet> group_;
  std::size_t group_bytes_ = 0;
  bool lacks_key_frame_ = false;
};

}  // namespace camlane::media
