#pragma once

#include "pipeline/files/file.hpp"
#include "pipeline/files/held_path.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// An output's file, which is let go once it has been deleted, moved or replaced. One thread uses it at a
/// time.
class WatchedFile {
 public:
  [[nodiscard]] bool is_open() const { return file_ != nullptr; }
  void open(const fs::path& path, std::function<void()> waiting) {
    file_ = std::make_unique<File>(path, File::Mode::replace, std::move(waiting));
  }
  void write(std::string_view bytes) { file_->write(bytes); }

  /// As `Sink::find_loss`.
  std::string find_loss() {
    close_if_lost();
    return std::exchange(loss_, "");
  }

  void finish() {
    close_if_lost();
    const std::unique_ptr<File> file = std::move(file_);
    if (!file) return;
    file->sync();
    file->close();
  }

 private:
  void close_if_lost() {
    if (!file_ || file_->is_in_place()) return;
    loss_ = loss_of(file_->path());
    file_.reset();
  }

  std::unique_ptr<File> file_;
  std::string loss_;
};

}  // namespace camlane::stages
