#include "media/files/packet_file.hpp"

#include "media/files/track_format.hpp"

namespace camlane::media {

PacketFile::PacketFile(FileSelection file, const Flag& stop)
    : file_(std::move(file)), stop_(stop), seeker_(0) {
  open();
}

void PacketFile::open() {
  maker_.reset();
  demuxer_ = std::make_unique<Demuxer>(file_, stop_);
  maker_ = std::make_unique<PacketMaker>(*demuxer_);
  seeker_ = Seeker(file_.start, demuxer_->info().others_start);
  ready_.clear();
}

FileInfo PacketFile::info() const {
  FileInfo info = demuxer_->info();
  info.can_be_stored =
      can_be_recorded(maker_->format()) && file_.start == 0 && !maker_->lacks_showing_times();
  return info;
}

void PacketFile::rewind() {
  file_.start = 0;
  if (!demuxer_->rewind()) {
    open();
    return;
  }
  maker_->restart();
  seeker_ = Seeker(0);
}

void PacketFile::try_the_index() {
  has_tried_index_ = true;
  const Nanos ahead = file_.start - (first_shown_time_ - seeker_.origin().value_or(first_shown_time_));
  const std::int64_t ticks = av_rescale_q(ahead, {1, static_cast<int>(kSecond)}, demuxer_->track().time_base);
  const std::optional<std::int64_t> frames = demuxer_->skip_towards(av_sat_add64(*first_shown_dts_, ticks));
  if (!frames) {
    open();
    return;
  }
  if (*frames == 0) return;
  log::debug("{}: its index passes over {} frames", file_.name(), *frames);
  seeker_.note_jump(*frames);
}

std::optional<Packet> PacketFile::next() {
  // By then the first frame is known, and so are those at the start that are not shown.
  constexpr std::int64_t kFramesBeforeAJump = 32;
  while (ready_.empty()) {
    if (!seeker_.has_arrived() && !has_tried_index_ && first_shown_dts_ &&
        seeker_.frames_seen() >= kFramesBeforeAJump)
      try_the_index();
    AvOwned<AVPacket> demuxed = demuxer_->read();
    if (!demuxed) return {};
    const std::int64_t dts = demuxed->dts;
    ++packets_;
    bytes_ += demuxed->size;
    std::optional<Packet> packet = maker_->make(std::move(demuxed));
    if (!packet) continue;
    if (!first_shown_dts_ && packet->info.shows == Shows::frame && dts != AV_NOPTS_VALUE) {
      first_shown_dts_ = dts;
      first_shown_time_ = packet->time;
    }
    for (Packet& released : seeker_.add(std::move(*packet))) ready_.push_back(std::move(released));
    // The index led to no place to start from, so the packets are counted after all.
    if (seeker_.has_overshot()) open();
  }
  Packet packet = std::move(ready_.front());
  ready_.pop_front();
  ++given_;
  return packet;
}

double PacketFile::packets_left() const {
  const FileInput& input = demuxer_->input();
  if (!input.is_regular() || bytes_ == 0) return std::numeric_limits<double>::infinity();
  const double stated = to_seconds(demuxer_->info().duration - file_.start) * demuxer_->info().fps;
  if (stated > 0) return stated - static_cast<double>(given_);
  return static_cast<double>(input.size() - input.position()) * static_cast<double>(packets_) /
         static_cast<double>(bytes_);
}

}  // namespace camlane::media
