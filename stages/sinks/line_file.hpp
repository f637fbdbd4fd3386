#pragma once

#include <mutex>

#include "stages/sinks/file_names.hpp"
#include "stages/sinks/watched_file.hpp"

namespace camlane::stages {

/// A file of whole lines, which the feeds of one output write together if its path has no {camera}. Only
/// their outputs' threads use it, so a stalled file holds up nothing else.
class LineFile {
 public:
  /// The one for this output and feed, claimed.
  static std::shared_ptr<LineFile> share(const SinkSetup& setup);

  LineFile(SinkSetup setup, PathPattern pattern) : setup_(std::move(setup)), pattern_(std::move(pattern)) {}

  /// Unbuffered, so that a reader sees it at once. A new file is named for that frame.
  void write(std::string_view line, const FrameInfo& frame, const StopDeadline& deadline);
  /// As `Sink::find_loss`.
  std::string find_loss();
  /// Each sink that shares it calls one of these: the first after its lines, which for the last sink closes
  /// the file, and the second if it never ran.
  void finish();
  void withdraw();

 private:
  SinkSetup setup_;
  PathPattern pattern_;
  /// Not under the mutex, so that a stalled file holds up no reload.
  std::atomic<int> sinks_ = 0;
  std::mutex mutex_;
  std::optional<FileNames> names_;
  WatchedFile file_;
  /// Of the write that is under way.
  StopDeadline deadline_;
  Nanos waiting_since_ = 0;
};

}  // namespace camlane::stages
