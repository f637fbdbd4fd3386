#include "media/files/file_cut.hpp"

#include "media/files/packet_file.hpp"
#include "media/files/segment_writer.hpp"
#include "media/files/track_format.hpp"

namespace camlane::media {
namespace {

/// Holds packets back until it is known that the cut needs them.
class Cutter {
 public:
  Cutter(Nanos from, Nanos to, const fs::path& target)
      : from_(from),
        to_(to),
        writer_({.next_path = [target](const Packet&, std::int64_t) { return target; }}) {}

  /// Returns false once no later packet can be needed.
  bool add(Packet packet) {
    // More than any codec reorders.
    constexpr int kPacketsPastTheEnd = 32;
    const Nanos time = packet.time;
    if (!cut_ && packet.is_key() && time <= from_ + kRoundingSlack) start_again_at(packet);
    held_.push_back(std::move(packet));
    if (time >= to_ - kRoundingSlack) return ++past_the_end_ < kPacketsPastTheEnd;
    past_the_end_ = 0;
    if (cut_ || time >= from_ - kRoundingSlack) write_held();
    return true;
  }

  std::optional<FileCut> finish() {
    held_.resize(held_.size() - past_the_end_);
    write_held();
    writer_.close(deadline_);
    if (cut_) cut_->skipped = skipped_;
    return cut_;
  }

 private:
  void start_again_at(const Packet& key) {
    const RandomAccess access = key.info.access;
    // After any other key frame the pictures are not whole for a group, and with x264's intra refresh for
    // two.
    int groups = access == RandomAccess::closed || access == RandomAccess::open ? 0 : 2;
    auto kept = held_.end();
    while (groups > 0 && kept != held_.begin()) {
      --kept;
      if (kept->is_key()) --groups;
    }
    std::for_each(held_.begin(), kept, [&](const Packet& packet) { skip(packet); });
    held_.erase(held_.begin(), kept);
  }

  void skip(const Packet& packet) { skipped_ += packet.info.shows == Shows::frame ? 1 : 0; }

  void write_held() {
    for (const Packet& packet : std::exchange(held_, {})) {
      if (!cut_ && packet.is_key())
        cut_ = {.first = packet.time, .last = packet.time, .refresh_frames = packet.info.refresh_frames};
      // The frames that lead the first key frame cannot be decoded without the group before.
      if (!cut_ || packet.time < cut_->first) {
        skip(packet);
        continue;
      }
      writer_.write(packet, deadline_);
      cut_->last = std::max(cut_->last, packet.time);
      if (packet.time >= from_ - kRoundingSlack && packet.time < to_ - kRoundingSlack)
        cut_->first_wanted = std::min(cut_->first_wanted.value_or(packet.time), packet.time);
    }
  }

  Nanos from_;
  Nanos to_;
  StopDeadline deadline_;
  SegmentWriter writer_;
  std::vector<Packet> held_;
  /// How many packets at the end of `held_` are shown after the end.
  int past_the_end_ = 0;
  std::int64_t skipped_ = 0;
  std::optional<FileCut> cut_;
};

}  // namespace

std::optional<FileCut> cut_file(const FileSelection& source, Nanos from, Nanos to, const fs::path& target) {
  const Flag never_stops;
  PacketFile file(source, never_stops);
  Cutter cutter(from, to, target);
  std::optional<Packet> packet = file.next();
  bool is_damaged_before_the_last = false;
  for (bool is_damaged = false; packet; packet = file.next()) {
    is_damaged_before_the_last = std::exchange(is_damaged, file.has_met_damage());
    // The rate decides how finely the new file is timed, and the demuxer does not believe the highest.
    if (packet->is_key() && source.fps > 2 * file.info().fps)
      packet->caps = caps_of_track(*packet->info.format, *source.fps);
    if (!cutter.add(std::move(*packet))) break;
  }
  std::optional<FileCut> cut = cutter.finish();
  if (!cut) return {};
  // FFmpeg passes over a hole with no sign, so it is looked for even if the cut ends early.
  cut->faults = file.find_faults();
  FileFaults& faults = cut->faults;
  faults.is_cut_short = !packet && (faults.is_cut_short || file.has_met_damage());
  if (faults.damage.empty() && (packet ? file.has_met_damage() : is_damaged_before_the_last))
    faults.damage = "a packet is corrupt";
  return cut;
}

}  // namespace camlane::media
