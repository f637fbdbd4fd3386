#pragma once

#include "stages/sinks/sinks.hpp"
#include "stages/sinks/written_names.hpp"

namespace camlane::stages {

/// Names a sink's files. It never gives one that this run has written, through this sink or an earlier one,
/// so after a failure or a reload what was written stays. One thread at a time uses it.
class FileNames {
 public:
  /// Whether each frame has a name of its own.
  static bool names_frames(const PathPattern& pattern) { return pattern.has("frame") || pattern.has("time"); }

  /// It takes the run's name, which writes to the folder.
  FileNames(const SinkSetup& setup, PathPattern pattern);

  [[nodiscard]] const std::string& run() const { return run_; }
  /// For a file that holds this frame alone.
  fs::path of_frame(const FrameInfo& frame);
  /// For a file that starts with this frame.
  fs::path next(const FrameInfo& first);
  /// The last file came to no proper end. If it is gone, the next one takes its name, unless that has {time}.
  void retry() { retrying_ = true; }

 private:
  [[nodiscard]] NameKey key_of(const FrameInfo& frame) const;
  [[nodiscard]] fs::path path_of_key(const NameKey& key) const;
  /// These two are called under the progress's mutex.
  [[nodiscard]] bool is_free(const NameKey& key) const;
  fs::path take(const NameKey& key);
  /// Each takes the first name from this key on that is free.
  fs::path take_copy(NameKey key);
  fs::path take_segment(NameKey key);
  std::optional<fs::path> take_the_only_name();

  PathPattern pattern_;
  std::string run_;
  bool live_;
  bool replaces_older_files_;
  std::shared_ptr<WrittenNames> written_;
  std::shared_ptr<WrittenNames::Progress> progress_;
  fs::path last_;
  bool retrying_ = false;
  bool has_told_of_copies_ = false;
};

}  // namespace camlane::stages
