#pragma once

#include <functional>
#include <thread>

#include "media/files/stamps.hpp"
#include "media/packet.hpp"
#include "pipeline/files/file.hpp"
#include "pipeline/files/retention.hpp"

namespace camlane::media {

class Feeder;

/// Writes packets to video files that play at any moment, and syncs them to disk from a thread of its own.
class SegmentWriter {
 public:
  struct Settings {
    /// Names the file that starts with this packet, after that many frames. Its extension picks the
    /// container.
    std::function<fs::path(const Packet&, std::int64_t frames)> next_path;
    /// 0 is one file.
    Nanos segment_length = 0;
    std::shared_ptr<Retention> retention = {};
    /// More to sync along with the video. It must not throw.
    std::function<void()> also_sync = [] {};
    /// Told, on any thread, of a file that was deleted or could not be synced.
    std::function<void(const std::string&)> on_loss = [](const std::string&) {};
    /// Told, on any thread, of frames that went to the open file and of the latest one's time, once that file
    /// holds data. One that never does is removed. It must not throw.
    std::function<void(std::int64_t frames, Nanos latest)> on_written = [](std::int64_t, Nanos) {};
  };

  explicit SegmentWriter(Settings settings);
  ~SegmentWriter();
  SegmentWriter(const SegmentWriter&) = delete;
  SegmentWriter& operator=(const SegmentWriter&) = delete;

  /// A file starts at a key frame, and so does the next after a throw. Returns false for a packet that is
  /// passed over until then.
  bool write(const Packet& packet, const StopDeadline& deadline);
  /// Finishes and syncs the open file, if there is one. Throws if there were packets, and never a key frame.
  void close(const StopDeadline& deadline);
  /// Leaves the open file as it is, after a failure.
  void abandon();
  /// The open file was deleted or could not be synced, so the caller should `close` it. For any thread.
  [[nodiscard]] bool has_lost_its_file() const { return has_lost_its_file_; }

  static bool is_due(Nanos time, Nanos segment_start, Nanos segment_length) {
    return segment_length > 0 && time - segment_start >= segment_length - kMillisecond;
  }

 private:
  bool append(const Packet& packet, const StopDeadline& deadline);
  void finish_file(const StopDeadline& deadline);
  void open(const Packet& packet);
  void require_a_key_frame() const;
  void release();
  void note_written(std::int64_t frames, bool has_new_time = false);
  void check_in_place(const std::shared_ptr<File>& file);
  void note_loss(const std::shared_ptr<File>& file, const std::string& what);
  void sync_now();

  Settings settings_;
  std::unique_ptr<Feeder> feeder_;
  Owned<GstCaps> caps_;
  fs::path path_;
  Nanos start_ = 0;
  Stamps stamps_;
  /// No file starts before this, unless the stream goes back.
  Nanos earliest_start_ = std::numeric_limits<Nanos>::min();
  std::int64_t frames_ = 0;
  std::int64_t next_number_ = 0;
  Nanos latest_time_ = 0;
  bool has_had_key_frame_ = false;
  bool reorders_ = false;
  /// The key frame that the next file is to start with, and the frames after it that are shown before it.
  std::vector<Packet> at_cut_;

  /// Held through a whole sync, so that `close` outlasts one that is under way.
  std::mutex syncing_;
  std::mutex mutex_;
  std::shared_ptr<File> open_file_;
  std::vector<std::shared_ptr<File>> closed_files_;
  bool has_new_name_ = false;
  bool holds_data_ = false;
  std::int64_t untold_frames_ = 0;
  Nanos latest_written_ = 0;
  std::atomic<bool> has_lost_its_file_ = false;
  Flag closing_;
  std::thread syncer_;
};

}  // namespace camlane::media
