#pragma once

#include <functional>
#include <thread>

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
    /// More to sync along with the video.
    std::function<void()> also_sync = {};
  };

  explicit SegmentWriter(Settings settings);
  ~SegmentWriter();
  SegmentWriter(const SegmentWriter&) = delete;
  SegmentWriter& operator=(const SegmentWriter&) = delete;

  /// A file starts at a key frame; packets before the first are passed over. After a throw, so does the next.
  void write(const Packet& packet, const StopDeadline& deadline);
  /// Finishes the open file, if there is one. Throws if there were packets, and never a key frame.
  void close(const StopDeadline& deadline);

  static bool is_due(Nanos time, Nanos segment_start, Nanos segment_length) {
    return segment_length > 0 && time - segment_start >= segment_length - kMillisecond;
  }

 private:
  void append(const Packet& packet, const StopDeadline& deadline);
  void finish_file(const StopDeadline& deadline);
  void open(const Packet& packet);
  void require_a_key_frame() const;
  void release();
  void sync_now();

  Settings settings_;
  std::unique_ptr<Feeder> feeder_;
  Owned<GstCaps> caps_;
  fs::path path_;
  Nanos start_ = 0;
  std::optional<Nanos> last_stamp_;
  std::int64_t frames_ = 0;
  std::int64_t next_number_ = 0;
  Nanos latest_time_ = 0;
  bool has_had_key_frame_ = false;
  bool reorders_ = false;
  /// The key frame that the next file is to start with, and the frames after it that are shown before it.
  std::vector<Packet> at_cut_;

  std::mutex mutex_;
  std::shared_ptr<File> open_file_;
  std::vector<std::shared_ptr<File>> closed_files_;
  bool has_new_name_ = false;
  std::string sync_failure_;
  Flag closing_;
  std::thread syncer_;
};

}  // namespace camlane::media
