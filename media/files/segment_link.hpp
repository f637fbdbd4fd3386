#pragma once

#include "media/packet.hpp"

namespace camlane::media {

/// Makes one stream again of a recording's segments where they were cut inside an intra refresh. Such a
/// segment has no whole picture to start from, so the decoder of the one before must go on.
class SegmentLink {
 public:
  /// `follows_on` if its stream goes on from that of the file before.
  void begin_file(bool follows_on);
  /// For each packet. False for the key frame that both sides of a cut have, which must be decoded only once.
  bool admit(Packet& packet);

 private:
  /// The one that is shown last so far.
  std::optional<Packet> latest_;
  /// That of the file before, until this file's first packet.
  std::optional<Packet> before_;
  /// Stand in for the file's own, since a decoder is kept only while they stay the same.
  std::shared_ptr<const AVCodecParameters> parameters_;
};

}  // namespace camlane::media
