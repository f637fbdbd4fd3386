#pragma once

#include "media/files/container_check.hpp"
#include "media/files/file_selection.hpp"
#include "media/libav/libav.hpp"
#include "pipeline/base/descriptors.hpp"

namespace camlane::media {

/// The one file or pipe that FFmpeg is given to read. One thread uses it at a time.
class FileInput {
 public:
  /// Refuses what cannot be opened. A wait for a pipe ends once `stop` is raised.
  FileInput(const FileSelection& file, const Flag& stop);
  FileInput(const FileInput&) = delete;
  FileInput& operator=(const FileInput&) = delete;

  [[nodiscard]] AVIOContext* context() const { return context_.get(); }
  [[nodiscard]] bool is_regular() const { return size_.has_value(); }
  /// Of a pipe, as far as it has been read.
  [[nodiscard]] std::int64_t size() const { return size_.value_or(position_); }
  [[nodiscard]] std::int64_t position() const { return position_; }
  /// A path that opens it again, for a regular file.
  [[nodiscard]] fs::path path() const { return fmt::format("/proc/self/fd/{}", descriptor_.get()); }
  /// Why a read has failed, if one has.
  [[nodiscard]] const std::string& error() const { return error_; }
  /// Of a pipe, which cannot be looked at again.
  [[nodiscard]] const PipeSummary& summary() const { return summary_; }
  /// Adds what is left in a pipe to its summary.
  void read_to_the_end();

 private:
  int read(std::uint8_t* into, int most);
  std::int64_t seek(std::int64_t offset, int whence);
  bool wait_for_data();

  const Flag& stop_;
  Descriptor descriptor_;
  Nanos first_data_timeout_;
  std::optional<std::int64_t> size_;
  std::int64_t position_ = 0;
  std::string error_;
  PipeSummary summary_;
  AvOwned<AVIOContext> context_;
};

}  // namespace camlane::media
