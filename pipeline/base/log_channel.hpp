#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <vector>

#include "pipeline/base/background_writer.hpp"

namespace camlane::pipeline::log {

/// A place that log lines go to, such as standard error or a file. Adding a line never waits for it: lines
/// that it does not take in time are left out, and a line in their place says how many. Any thread may call
/// it.
class Channel {
 public:
  /// Makes a whole line of a warning, in the format of the lines around it.
  using WarningFormat = std::string (*)(const std::string& message);

  static const std::shared_ptr<Channel>& standard_error();
  /// The descriptor must stay open.
  static std::shared_ptr<Channel> of_descriptor(std::string name, int descriptor);
  /// Logs that name one file share its channel, or each would rotate the other's lines away. Refuses a file
  /// that cannot be written.
  static std::shared_ptr<Channel> of_file(const std::filesystem::path& path, std::size_t most_bytes,
                                          int files);
  /// Every channel that exists.
  static std::vector<std::shared_ptr<Channel>> all();

  /// `write` throws if it fails.
  Channel(std::string name, std::function<void(const std::string&)> write);

  void add(std::string line, WarningFormat format);
  /// For text that is no loss, such as a progress bar.
  void draw(std::string text);
  /// Returns whether nothing waits any more.
  bool flush(const BackgroundWriter::GivesUp& gives_up);
  /// Says that lines were lost, the first time that it is so. Else empty.
  std::string take_first_complaint();
  /// Says how many lines have not been written, if that has changed since it last did. Else empty.
  std::string take_count_of_unwritten();

 private:
  struct Place;

  /// Null for as long as no thread can be had.
  BackgroundWriter* writer(bool start);
  void send(std::string text, int lines);

  std::shared_ptr<Place> place_;
  std::mutex mutex_;
  std::unique_ptr<BackgroundWriter> writer_;
  std::atomic<bool> has_complained_ = false;
  std::atomic<std::int64_t> counted_ = 0;
};

}  // namespace camlane::pipeline::log
