#include "media/decode/groups.hpp"

namespace camlane::media {

std::vector<GroupCutter::Piece> GroupCutter::add(Packet packet, bool may_cut) {
  // A decoder idles while it drains, so a group must be long enough to be worth that.
  constexpr std::int64_t kShortestGroup = 8;
  if (!seam_.empty() && packet.info.may_lead) {
    ++since_chance_;
    seam_.push_back(std::move(packet));
    return {};
  }
  std::vector<Piece> pieces = finish();
  const RandomAccess access = packet.info.access;
  const bool is_chance =
      (access == RandomAccess::closed || access == RandomAccess::open) && since_chance_ >= kShortestGroup;
  if (is_chance) last_spacing_ = std::exchange(since_chance_, 0);
  ++since_chance_;
  if (is_chance && may_cut && access == RandomAccess::open) {
    seam_.push_back(std::move(packet));
  } else {
    pieces.push_back({std::move(packet), is_chance && may_cut});
  }
  return pieces;
}

std::vector<GroupCutter::Piece> GroupCutter::finish() {
  std::vector<Packet> seam = std::exchange(seam_, {});
  std::vector<Piece> pieces;
  pieces.reserve(2 * seam.size());
  // A key frame that nothing leads is as good as a closed one.
  for (std::size_t i = 0; seam.size() > 1 && i < seam.size(); ++i) {
    pieces.push_back({seam[i].share()});
    pieces.back().packet.info.seam = i == 0 ? Seam::next_key : Seam::next_leader;
  }
  for (std::size_t i = 0; i < seam.size(); ++i) {
    seam[i].info.seam = i == 0 ? Seam::first_key : Seam::leader;
    pieces.push_back({std::move(seam[i]), i == 0});
  }
  return pieces;
}

bool GroupFilter::keeps(Seam seam) {
  has_begun_ |= seam == Seam::first_key;
  has_ended_ |= seam == Seam::next_key;
  if (seam == Seam::leader) return has_begun_;
  if (seam == Seam::next_key || seam == Seam::next_leader) return !has_ended_;
  return true;
}

}  // namespace camlane::media
