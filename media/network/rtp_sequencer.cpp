#include "media/network/rtp_sequencer.hpp"

namespace camlane::media {

void RtpSequencer::add(const RtpPacket& packet, Nanos moment) {
  // More than that are not late, but numbered afresh.
  constexpr int kMostLate = 32;
  const bool starts_afresh = packet.ssrc != ssrc_ || late_in_a_row_ >= kMostLate;
  if (starts_afresh) {
    while (!held_.empty()) release_first();
    ssrc_ = packet.ssrc;
    expected_ = packet.sequence;
  }
  const std::int64_t number = expected_ + static_cast<std::int16_t>(packet.sequence - expected_);
  if (!latency_ || number == expected_) {
    pass_on(packet, number);
  } else if (number > expected_) {
    held_.try_emplace(number, Held{std::string(packet.bytes), moment});
  } else {
    ++late_in_a_row_;
    return;
  }
  late_in_a_row_ = 0;
  advance(moment);
}

void RtpSequencer::advance(Nanos moment) {
  constexpr std::size_t kMostHeld = 4096;
  while (!held_.empty()) {
    const auto& [number, first] = *held_.begin();
    if (number != expected_ && moment - first.since < latency_ && held_.size() <= kMostHeld) return;
    release_first();
  }
}

void RtpSequencer::release_first() {
  const auto first = held_.extract(held_.begin());
  if (const std::optional<RtpPacket> packet = parse_rtp(first.mapped().bytes)) pass_on(*packet, first.key());
}

void RtpSequencer::pass_on(const RtpPacket& packet, std::int64_t number) {
  const bool follows_loss = number > expected_;
  expected_ = number + 1;
  listener_(packet, follows_loss);
}

}  // namespace camlane::media
