#pragma once

#include "pipeline/files/file.hpp"
#include "stages/recording/index.hpp"

namespace camlane::stages {

/// Keeps an index whole through a full disk and a deleted folder. One thread uses it at a time.
class IndexWriter {
 public:
  /// Creates the file, or throws and leaves none.
  IndexWriter(fs::path path, std::string header, std::size_t cameras);

  void add(const std::string& line) { unwritten_ += line; }
  /// Writes what was added. If it throws, a later call writes it.
  void flush();
  /// The same for the last lines, after which no room is kept for more.
  void finish();
  /// Whether the file has gone from its path, once for each time. The next `flush` puts it back.
  bool find_loss();
  /// The file, if it has changed since this was last asked.
  std::shared_ptr<const File> take_unsynced() { return std::exchange(unsynced_, nullptr); }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  void create(const std::string& text);

  fs::path path_;
  std::string header_;
  std::size_t spare_bytes_;
  std::shared_ptr<File> file_;
  std::shared_ptr<File> unsynced_;
  std::string unwritten_;
  bool is_lost_ = false;
};

}  // namespace camlane::stages
