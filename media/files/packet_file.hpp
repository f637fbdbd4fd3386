#pragma once

#include <deque>

#include "media/decode/seeker.hpp"
#include "media/files/packet_maker.hpp"

namespace camlane::media {

/// A file's packets, from the group in which its start lies. One thread uses it at a time.
class PacketFile {
 public:
  /// Refuses a file that has no such video track. A wait for a pipe ends once `stop` is raised.
  PacketFile(FileSelection file, const Flag& stop);

  /// Complete after the first packet.
  [[nodiscard]] FileInfo info() const;
  /// None at the end. It leaves the index and the file to the caller.
  std::optional<Packet> next();
  /// Goes back to the file's first frame, whatever the start was.
  void rewind();

  // For after the first packet.
  [[nodiscard]] std::optional<Nanos> origin() const { return seeker_.origin(); }
  [[nodiscard]] std::int64_t skipped() const { return seeker_.skipped(); }
  [[nodiscard]] double packets_left() const;

  [[nodiscard]] std::int64_t packets_before_key_frame() const { return maker_->packets_before_key_frame(); }
  /// Whether a packet has been left out as corrupt.
  [[nodiscard]] bool has_met_damage() const { return maker_->has_met_damage(); }
  /// For after the end.
  FileFaults find_faults() { return demuxer_->find_faults(); }

 private:
  void open();
  void try_the_index();

  FileSelection file_;
  const Flag& stop_;
  std::unique_ptr<Demuxer> demuxer_;
  std::unique_ptr<PacketMaker> maker_;
  Seeker seeker_;
  std::deque<Packet> ready_;
  std::optional<std::int64_t> first_shown_dts_;
  Nanos first_shown_time_ = 0;
  bool has_tried_index_ = false;
  std::int64_t given_ = 0;
  /// Read so far.
  std::int64_t packets_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace camlane::media
