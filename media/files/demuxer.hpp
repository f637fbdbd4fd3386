#pragma once

#include <deque>

#include "media/files/file_input.hpp"
#include "media/files/loss_watch.hpp"
#include "media/libav/libav_log.hpp"

namespace camlane::media {

/// One video track of a file, through libavformat, which may open nothing else. One thread uses it at a time.
class Demuxer {
 public:
  /// Refuses a file that has no such track, by cause.
  Demuxer(const FileSelection& file, const Flag& stop);

  [[nodiscard]] const FileSelection& file() const { return file_; }
  [[nodiscard]] const AVStream& track() const { return *track_; }
  [[nodiscard]] const FileInfo& info() const { return info_; }
  [[nodiscard]] const FileInput& input() const { return *input_; }
  /// Whether its times may start afresh in mid-file, as where transport streams are joined.
  [[nodiscard]] bool has_clock_jumps() const { return (context_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

  /// Null at the end.
  AvOwned<AVPacket> read();
  /// For after the end. It may read the whole file again.
  FileFaults find_faults();

  /// Jumps ahead to a key frame somewhat before this decoding time, if an index lists every frame. Returns
  /// how many shown frames it has passed over. None if it has gone astray, and cannot be read any further.
  std::optional<std::int64_t> skip_towards(std::int64_t dts);
  /// Goes back to the first packet. False if it cannot, and then it cannot be read any further.
  bool rewind();

 private:
  /// What tells a packet from the others after a seek.
  struct Landmark {
    std::int64_t dts = 0;
    std::int64_t position = 0;
    int size = 0;
    bool operator==(const Landmark&) const = default;
  };

  void open(const Flag& stop);
  int try_to_open(const AVInputFormat* format, int flags);
  [[noreturn]] void refuse_to_open(const AVInputFormat* format, int score, int error) const;
  void choose_track();
  void note_start_of(const AVStream& other);
  void describe();
  [[nodiscard]] bool has_doubtful_rate() const;
  void measure_rate();
  AvOwned<AVPacket> read_from_file();
  void look_for_loss(const AVPacket& packet);
  void note(LossWatch::Finding finding);
  [[nodiscard]] bool is_format(std::string_view name) const;
  [[nodiscard]] bool has_index_past_the_end() const;

  FileSelection file_;
  std::unique_ptr<FileInput> input_;
  DemuxerWatch watch_;
  AvOwned<AVFormatContext> context_;
  AVStream* track_ = nullptr;
  FileInfo info_;
  FileFaults faults_;
  LossWatch losses_;
  bool has_warned_of_a_gap_ = false;
  /// Read in order to see where a seek has led, or what the rate is.
  std::deque<AvOwned<AVPacket>> peeked_;
  std::optional<Landmark> first_;
  /// The place in the index of the next packet.
  int next_entry_ = 0;
  std::int64_t failed_at_ = -1;
  /// Where the last packet that was read ends.
  std::optional<std::int64_t> packet_end_;
  unsigned known_streams_ = 0;
};

}  // namespace camlane::media
