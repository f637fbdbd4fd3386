#pragma once

#include "media/files/playlist.hpp"
#include "media/stream_error.hpp"

namespace camlane::media {

/// The frames of some files one after another, or of one again and again, with the same decoders throughout.
/// It is at one file at a time. One thread uses it at a time.
class FileReader {
 public:
  struct Options {
    bool loops = false;
    /// For `take_packets`.
    bool keeps_packets = false;
  };

  FileReader(const std::vector<FileSelection>& files, const DecodeRequest& request, Options options);
  ~FileReader();
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;

  /// Goes as far as this file's first frame from its start. Null if it ends before that, and once `stop` is
  /// raised. Refuses a file that has no frame at all, by cause.
  const Decoded* open(const Flag& stop);
  /// A frame's time counts from the start. None at this file's end, and once `stop` is raised. Throws a
  /// StreamError.
  std::optional<Decoded> next(const Flag& stop);
  /// Leaves what is left of this file. False if there is no other.
  bool next_file();

  /// How many decoders it has been split among.
  [[nodiscard]] int sessions() const { return decoder_.sessions_started(); }

  // Of this file, once it is open.
  [[nodiscard]] const FileSelection& file() const { return files_[loops_ ? 0 : file_]; }
  [[nodiscard]] const FileInfo& info() const { return info_; }
  /// The first sign of corrupt data in the frames so far.
  [[nodiscard]] const std::string& damage() const { return progress_.damage; }
  /// For after its end.
  [[nodiscard]] FileFaults faults();
  /// Those that the frames so far have needed, with times as the frames have them.
  std::vector<Packet> take_packets();

 private:
  /// How far one file has come.
  struct Progress {
    std::optional<Nanos> origin;
    std::optional<Nanos> last_time;
    std::int64_t number = 0;
    std::int64_t newest_packet = -1;
    /// One of FFmpeg's decoders alone is the measure of what a file shows. Any other way can lose a frame
    /// with no word.
    bool must_count_frames = false;
    std::string damage;
  };

  const Decoded* peek(const Flag& stop);
  /// The next of any file. False at the end of all, and once `stop` is raised.
  bool fetch(const Flag& stop);
  /// Gives it its time and number. Returns whether it is one to deliver.
  bool admit(Decoded& frame);
  void note_damage(const std::string& what);
  [[nodiscard]] Nanos start() const { return loops_ && file_ > 0 ? 0 : file().start; }

  std::vector<FileSelection> files_;
  bool loops_;
  Playlist playlist_;
  ParallelDecoder decoder_;
  std::int64_t file_ = 0;
  FileInfo info_;
  Progress progress_;
  std::optional<Decoded> fetched_;
  std::optional<Decoded> peeked_;
};

}  // namespace camlane::media
