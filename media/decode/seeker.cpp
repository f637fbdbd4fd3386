#include "media/decode/seeker.hpp"

namespace camlane::media {

void Seeker::note_jump(std::int64_t frames) {
  frames_ += frames;
  lead_in_.clear();
  group_.clear();
  group_bytes_ = 0;
  lacks_key_frame_ = true;
}

void Seeker::pass_key_frame(RandomAccess access) {
  const bool follows_whole_group = !group_.empty() && group_.front().info.access != RandomAccess::none;
  if (access == RandomAccess::closed || follows_whole_group) lacks_key_frame_ = false;
  skipped_ = frames_;
  lead_in_ = std::exchange(group_, {});
  group_bytes_ = 0;
  if (access == RandomAccess::closed) lead_in_.clear();
  for (Packet& packet : lead_in_) packet.info.shows = Shows::hidden_frame;
}

std::vector<Packet> Seeker::add(Packet packet) {
  // Past this, decoding a group costs less than holding it.
  constexpr std::size_t kMostHeldBytes = 128'000'000;
  if (!has_arrived_) {
    const bool is_shown = packet.info.shows == Shows::frame;
    if (is_shown) origin_ = std::min(origin_.value_or(packet.time), packet.time);
    const bool reaches_start = is_shown && packet.time - *origin_ >= start_ - kRoundingSlack;
    // After a jump, the frames that were not seen may have reached it too.
    const bool is_blind = lacks_key_frame_ && group_.empty() && reaches_start;
    if (packet.info.access != RandomAccess::none && frames_ > 0 && !is_blind)
      pass_key_frame(packet.info.access);
    if (is_shown) ++frames_;
    group_bytes_ += packet.bytes();
    has_arrived_ = reaches_start || group_bytes_ > kMostHeldBytes;
  }
  group_.push_back(std::move(packet));
  if (!has_arrived_) return {};
  std::vector<Packet> packets = std::exchange(lead_in_, {});
  std::move(group_.begin(), group_.end(), std::back_inserter(packets));
  group_.clear();
  return packets;
}

}  // namespace camlane::media
