#pragma once

#include <mutex>

#include "pipeline/files/file.hpp"
#include "stages/sinks/file_names.hpp"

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
  /// Each feed calls it after its last line. The file is closed with the last sink that shares it.
  void finish();

 private:
  void close_if_lost();

  SinkSetup setup_;
  PathPattern pattern_;
  std::mutex mutex_;
  std::optional<FileNames> names_;
  std::unique_ptr<File> file_;
  std::string loss_;
  /// Of the write that is under way.
  StopDeadline deadline_;
  Nanos waiting_since_ = 0;
};

}  // namespace camlane::stages
