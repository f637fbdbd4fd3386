#pragma once

#include "media/decode/frame_times.hpp"
#include "media/decode/parallel_decoder.hpp"
#include "media/files/file_selection.hpp"
#include "media/files/segment_link.hpp"

namespace camlane::media {

class PacketFile;

/// What has been learnt of one file of a playlist.
struct FileStatus {
  /// Why it did not open.
  std::string refusal;
  FileInfo info;
  /// The time of its first frame, if a start made it be looked for, and the frames passed over.
  std::optional<Nanos> origin;
  std::int64_t skipped = 0;
  std::int64_t packets = 0;
  /// The index of the packet after the first that was left out as corrupt.
  std::optional<std::int64_t> damaged_at;
  /// Complete once it has been read to its end.
  FileFaults faults;
  FrameTimes times;
  /// Packets for a recording that have not been taken yet.
  std::deque<Packet> unclaimed;
};

/// The packets of some files one after another, or of one again and again. The sessions read it ahead, so a
/// file's status is kept until its frames have come out.
class Playlist final : public PacketSource {
 public:
  Playlist(std::vector<FileSelection> files, bool loops, bool keeps_packets);
  ~Playlist() override;

  std::optional<Packet> next() override;
  [[nodiscard]] double packets_left() const override;

  // Any thread may call the rest.

  /// Ends a wait for a pipe, and the playlist.
  void stop() { stop_.raise(); }
  /// Whether a read is under way, or one has ended since that moment.
  [[nodiscard]] bool has_read_since(Nanos moment) const { return read_until_ >= moment; }

  /// Forgets the files before it.
  void release_before(std::int64_t file);

  template <class Action>
  auto with_status(std::int64_t file, const Action& action) {
    const std::lock_guard lock(mutex_);
    return action(statuses_[file]);
  }

 private:
  void hold_segments_from(std::size_t first);
  bool open_next();
  std::optional<Packet> read();
  void finish_file(const std::string& failure);

  std::vector<FileSelection> files_;
  bool loops_;
  bool keeps_packets_;
  Flag stop_;
  std::unique_ptr<PacketFile> open_;
  SegmentLink link_;
  bool is_at_file_end_ = true;
  bool has_ended_ = false;
  std::int64_t packets_ = 0;
  std::int64_t file_ = -1;
  std::atomic<Nanos> read_until_ = 0;
  std::mutex mutex_;
  std::map<std::int64_t, FileStatus> statuses_;
};

}  // namespace camlane::media
