#pragma once

#include "media/packet.hpp"

namespace camlane::media {

/// Cuts a stream at its key frames into groups that decode apart, and together give the very frames that one
/// decoder gives.
///
/// An open group's key frame and leading frames go to both sides of the cut. The earlier side gives the
/// frames that come out before that key frame, and the later side the rest, so no timestamp has to be
/// trusted.
class GroupCutter {
 public:
  struct Piece {
    Packet packet;
    bool starts_group = false;
  };

  /// Cuts nowhere unless `may_cut`. It may hold a few packets back.
  std::vector<Piece> add(Packet packet, bool may_cut);
  /// At the end of the stream.
  std::vector<Piece> finish();

  /// The packets from one possible cut to the next, as last seen.
  [[nodiscard]] std::int64_t spacing() const { return std::max(last_spacing_, since_chance_); }

 private:
  /// An open key frame, and the packets after it that may lead it.
  std::vector<Packet> seam_;
  std::int64_t since_chance_ = 0;
  std::int64_t last_spacing_ = 0;
};

/// Picks one group's own frames from what its decoder gives.
class GroupFilter {
 public:
  bool keeps(Seam seam);

 private:
  bool has_begun_ = false;
  bool has_ended_ = false;
};

}  // namespace camlane::media
