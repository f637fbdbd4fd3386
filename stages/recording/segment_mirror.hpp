#pragma once

#include "pipeline/files/file.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// Keeps a segment, which may still be growing, under a second name that pruning does not take. That is a
/// hard link, or on a file system that has none, such as exFAT, a copy. One thread uses it at a time.
class SegmentMirror {
 public:
  /// Null if the source is gone. It copies nothing yet, and the source may be deleted from now on.
  static std::unique_ptr<SegmentMirror> make(const fs::path& source, const fs::path& target);

  /// Brings a copy up to date.
  void follow();
  /// A link needs none, since the recorder syncs its file.
  void sync();

 private:
  // For a copy, until its source is finished and all is synced.
  std::shared_ptr<const Descriptor> source_;
  std::optional<File> copy_;
  std::int64_t copied_ = 0;
};

}  // namespace camlane::stages
