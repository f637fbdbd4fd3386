#include "media/files/playlist.hpp"

#include <sys/stat.h>

#include "media/files/packet_file.hpp"

namespace camlane::media {

Playlist::Playlist(std::vector<FileSelection> files, bool loops, bool keeps_packets)
    : files_(std::move(files)), loops_(loops), keeps_packets_(keeps_packets) {}

Playlist::~Playlist() = default;

void Playlist::release_before(std::int64_t file) {
  const std::lock_guard lock(mutex_);
  statuses_.erase(statuses_.begin(), statuses_.lower_bound(file));
}

/// A recorder may prune them meanwhile. What is held stays on its disk, so there is a limit.
void Playlist::hold_segments_from(std::size_t first) {
  constexpr std::size_t kMostFiles = 32;
  constexpr std::uintmax_t kMostBytes = 256'000'000;
  if (first > 0) files_[first - 1].held.reset();
  std::uintmax_t bytes = 0;
  for (std::size_t i = first; i < std::min(files_.size(), first + kMostFiles) && bytes < kMostBytes; ++i) {
    FileSelection& file = files_[i];
    if (!file.held) file.held = hold_file(file.path);
    if (struct stat status = {}; i > first && file.held && fstat(file.held->get(), &status) == 0)
      bytes += status.st_size;
  }
}

bool Playlist::open_next() {
  const std::int64_t file = file_ + 1;
  if (has_ended_ || stop_.raised() || (!loops_ && file >= std::ssize(files_))) return false;
  link_.begin_file(!loops_ && files_[file].follows_on);
  try {
    if (loops_ && open_) {
      open_->rewind();
    } else {
      open_.reset();
      if (files_[file].is_segment) hold_segments_from(file);
      open_ = std::make_unique<PacketFile>(files_[file], stop_);
    }
    with_status(file, [&](FileStatus& status) { status.info = open_->info(); });
    is_at_file_end_ = false;
  } catch (const std::exception& error) {
    const bool names_the_file = dynamic_cast<const Refusal*>(&error) != nullptr;
    const std::string name = files_[loops_ ? 0 : file].name();
    with_status(file, [&](FileStatus& status) {
      status.refusal = (names_the_file ? "" : name + ": ") + error.what();
    });
    open_.reset();
    has_ended_ = loops_;
  }
  file_ = file;
  return true;
}

std::optional<Packet> Playlist::read() {
  std::optional<Packet> packet = open_->next();
  std::optional<Nanos> repeated_at;
  for (; packet && !link_.admit(*packet); packet = open_->next()) repeated_at = packet->time;
  if (!packet) return {};
  packet->info.file = file_;
  packet->info.index = packets_++;
  with_status(file_, [&](FileStatus& status) {
    if (status.packets++ == 0) {
      status.origin = repeated_at ? repeated_at : open_->origin();
      status.skipped = repeated_at ? 1 : open_->skipped();
      status.info.can_be_stored = open_->info().can_be_stored && packet->info.shows == Shows::frame;
      if (const std::int64_t lost = open_->packets_before_key_frame(); lost > 0 && file_ == 0)
        log::info("{} starts {} frames before its first key frame, and those cannot be decoded",
                  files_[0].name(), lost);
    }
    if (open_->has_met_damage() && !status.damaged_at) status.damaged_at = packet->info.index;
    if (packet->info.shows == Shows::frame) status.times.expect(packet->info.index, packet->time);
    if (keeps_packets_) status.unclaimed.push_back(packet->share());
  });
  return packet;
}

void Playlist::finish_file(const std::string& failure) {
  is_at_file_end_ = true;
  FileFaults faults = {.damage = failure};
  try {
    const bool is_repeat = loops_ && file_ > 0;
    if (failure.empty() && !is_repeat && !stop_.raised()) faults = open_->find_faults();
  } catch (const std::exception& error) {
    faults.damage = error.what();
  }
  if (faults.damage.empty() && failure.empty() && open_->has_met_damage())
    faults.damage = "a packet is corrupt";
  with_status(file_, [&](FileStatus& status) {
    status.faults = faults;
    has_ended_ = loops_ && (status.packets == 0 || !failure.empty());
  });
}

std::optional<Packet> Playlist::next() {
  read_until_ = kNever;
  std::optional<Packet> packet;
  while (!packet && (!is_at_file_end_ || open_next())) {
    if (is_at_file_end_) continue;
    try {
      packet = read();
      if (!packet) finish_file("");
    } catch (const std::exception& error) {
      finish_file(error.what());
    }
  }
  read_until_ = now();
  return packet;
}

double Playlist::packets_left() const {
  if (is_at_file_end_) return 0;
  if (loops_) return std::numeric_limits<double>::infinity();
  // The later files are taken to be like this one.
  const FileInfo info = open_->info();
  return open_->packets_left() +
         static_cast<double>(std::ssize(files_) - 1 - file_) * to_seconds(info.duration) * info.fps;
}

}  // namespace camlane::media
