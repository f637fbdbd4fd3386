#pragma once

#include "media/files/file_selection.hpp"

namespace camlane::media {

/// What a cut has written. Times are those of the file that it was cut from.
struct FileCut {
  /// Of its first frame and its last.
  Nanos first = 0;
  Nanos last = 0;
  /// Of the first from `from` on. None if all lie before that.
  std::optional<Nanos> first_wanted = {};
  /// The frames before its first.
  std::int64_t skipped = 0;
  /// If it starts with an intra refresh, how many of its pictures are not whole.
  int refresh_frames = 0;
  /// Of the source. It `is_cut_short` only if the cut reaches its end.
  FileFaults faults = {};
};

/// Copies the packets of a recording's segment that the frames from `from` up to `to` need, with no decoding,
/// to a new Matroska file. None, and no file, if it has no packet before `to`. Its `fps` is the rate that it
/// was recorded at. Refuses a source that cannot be read.
std::optional<FileCut> cut_file(const FileSelection& source, Nanos from, Nanos to, const fs::path& target);

}  // namespace camlane::media
