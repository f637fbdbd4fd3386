#pragma once

#include "media/files/file_selection.hpp"

namespace camlane::media {

/// What a cut has written. Times are those of the file that it was cut from.
struct FileCut {
  /// Of its first frame and its last.
  Nanos first = 0;
  Nanos last = 0;
  /// The frames before it.
  std::int64_t skipped = 0;
  /// If it starts with an intra refresh, how many of its pictures are not whole.
  int refresh_frames = 0;
  /// What was wrong with the part that was read.
  std::string damage = {};
};

/// Copies the packets of a recording's segment that the frames from `from` up to `to` need, with no decoding,
/// to a new Matroska file. None, and no file, if it has no packet before `to`. Refuses a source that cannot
/// be read.
std::optional<FileCut> cut_file(const FileSelection& source, Nanos from, Nanos to, const fs::path& target);

}  // namespace camlane::media
