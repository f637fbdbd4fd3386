#pragma once

#include <mutex>

#include "tools/batch/input.hpp"

namespace camlane::tools {

/// Counts a batch's inputs and frames, and tells of them. Any thread may call it.
class BatchProgress {
 public:
  explicit BatchProgress(const std::vector<const BatchInput*>& inputs);

  void add_frames(std::int64_t frames) { frames_ += frames; }
  void add_done(const BatchInput& input, const std::string& outcome);
  void add_failed(const BatchInput& input, const std::string& error);

  /// Draws the bar on a terminal, and logs a line if there has been none for a while.
  void show();
  /// Logs the totals. Returns whether every input is done.
  bool conclude();

 private:
  /// Under the lock. Returns how the input's line starts.
  std::string note_end_of(const BatchInput& input);

  std::size_t inputs_;
  std::uint64_t bytes_ = 0;
  Nanos started_ = now();
  std::atomic<std::int64_t> frames_ = 0;

  std::mutex mutex_;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
  std::string first_failure_;
  std::uint64_t ended_bytes_ = 0;
  Nanos last_line_ = now();
};

}  // namespace camlane::tools
