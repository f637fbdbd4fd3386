#include "media/files/file_reader.hpp"

#include "media/packet.hpp"

namespace camlane::media {

FileReader::FileReader(const std::vector<FileSelection>& files, const DecodeRequest& request, Options options)
    : files_(files),
      loops_(options.loops),
      playlist_(files, options.loops, options.keeps_packets),
      decoder_(playlist_, request) {}

FileReader::~FileReader() { playlist_.stop(); }

bool FileReader::fetch(const Flag& stop) {
  constexpr Nanos kPollInterval = 50 * kMillisecond;
  // A driver's decoder can hang, and a first start may have plugins to scan.
  constexpr Nanos kLongestSilence = 60 * kSecond;
  const Nanos start = now();
  while (!fetched_ && !stop.raised() && !decoder_.is_over()) {
    fetched_ = decoder_.next(kPollInterval);
    const Nanos silent_since = now() - kLongestSilence;
    if (!fetched_ && start < silent_since && !playlist_.has_read_since(silent_since))
      throw StreamError({fmt::format("no frames for {:g} s", to_seconds(kLongestSilence))});
  }
  return fetched_.has_value();
}

void FileReader::note_damage(const std::string& what) {
  if (progress_.damage.empty()) progress_.damage = what;
}

bool FileReader::admit(Decoded& frame) {
  if (!frame.failure.empty()) throw StreamError({frame.failure});
  if (frame.is_damaged) note_damage("the decoder met corrupt data");
  if (!frame.frame) return false;
  progress_.must_count_frames |= frame.decoder->is_hardware || frame.packet.seam != Seam::none;
  progress_.newest_packet = std::max(progress_.newest_packet, frame.packet.index);
  std::optional<Nanos> time;
  playlist_.with_status(file_, [&](FileStatus& status) {
    time = status.times.take(frame.packet);
    if (status.damaged_at && frame.packet.index >= *status.damaged_at) note_damage("a packet is corrupt");
    if (progress_.origin) return;
    const Nanos first = status.origin.value_or(time.value_or(frame.time));
    progress_.origin = std::min(first, status.info.others_start.value_or(first));
    progress_.number = status.skipped;
    info_ = status.info;
  });
  frame.time = time.value_or(frame.time);
  if (progress_.last_time && frame.time <= *progress_.last_time)
    frame.time = *progress_.last_time + from_seconds(1 / info_.fps);
  progress_.last_time = frame.time;
  frame.time -= *progress_.origin + start();
  frame.number = progress_.number++;
  frame.fps = info_.fps;
  if (frame.time < -kRoundingSlack && start() > 0) return false;
  frame.time = std::max<Nanos>(frame.time, 0);
  return true;
}

const Decoded* FileReader::peek(const Flag& stop) {
  const Nanos start = now();
  while (!peeked_ && fetch(stop) && fetched_->packet.file <= file_) {
    Decoded frame = *std::exchange(fetched_, std::nullopt);
    if (frame.packet.file < file_ || !admit(frame)) continue;
    frame.work = now() - start;
    peeked_ = std::move(frame);
  }
  return peeked_ ? &*peeked_ : nullptr;
}

const Decoded* FileReader::open(const Flag& stop) {
  const std::string name = file().name();
  try {
    if (const Decoded* first = peek(stop)) return first;
  } catch (const StreamError& error) {
    refuse("{}: {}", name, error.what());
  }
  if (stop.raised()) return nullptr;
  const std::string refusal = playlist_.with_status(file_, [&](const FileStatus& status) {
    info_ = status.info;
    return status.refusal;
  });
  if (!refusal.empty()) throw Refusal(refusal);
  if (start() > 0) return nullptr;
  const FileFaults found = faults();
  const std::string cause = found.is_cut_short ? "it is truncated" : found.damage;
  refuse("{} has no frame that can be decoded{}", name, cause.empty() ? "" : ": " + cause);
}

std::optional<Decoded> FileReader::next(const Flag& stop) {
  peek(stop);
  return std::exchange(peeked_, std::nullopt);
}

bool FileReader::next_file() {
  if (!loops_ && file_ + 1 >= std::ssize(files_)) return false;
  ++file_;
  playlist_.release_before(file_);
  progress_ = {};
  peeked_.reset();
  return true;
}

FileFaults FileReader::faults() {
  return playlist_.with_status(file_, [&](FileStatus& status) {
    FileFaults found = status.faults;
    if (!progress_.damage.empty()) found.damage = progress_.damage;
    status.times.give_up_before(std::numeric_limits<std::int64_t>::max());
    const std::int64_t missing = status.times.missing();
    if (found.damage.empty() && progress_.must_count_frames && missing > 0)
      found.damage = fmt::format("the decoder gave no picture for {} of its frames", missing);
    return found;
  });
}

std::vector<Packet> FileReader::take_packets() {
  std::vector<Packet> packets;
  playlist_.with_status(file_, [&](FileStatus& status) {
    for (; !status.unclaimed.empty() && status.unclaimed.front().info.index <= progress_.newest_packet;
         status.unclaimed.pop_front()) {
      packets.push_back(std::move(status.unclaimed.front()));
      packets.back().time -= progress_.origin.value_or(0);
    }
  });
  return packets;
}

}  // namespace camlane::media
