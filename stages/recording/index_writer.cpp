#include "stages/recording/index_writer.hpp"

namespace camlane::stages {
namespace {
/// With a wide margin: a camera's last segment and its outage, and the end.
constexpr std::size_t kSpareIndexBytesPerCamera = 4096;
}  // namespace

IndexWriter::IndexWriter(fs::path path, std::string header, std::size_t cameras)
    : path_(std::move(path)), header_(std::move(header)), spare_bytes_(cameras * kSpareIndexBytesPerCamera) {
  create(header_);
}

void IndexWriter::create(const std::string& text) {
  auto file = std::make_shared<File>(path_, File::Mode::replace_and_read);
  try {
    file->write(text);
  } catch (...) {
    file->remove_if_empty();
    throw;
  }
  file->keep_room(spare_bytes_);
  file_ = std::move(file);
  unsynced_ = file_;
}

bool IndexWriter::find_loss() {
  if (is_lost_ || file_->is_in_place()) return false;
  is_lost_ = true;
  return true;
}

void IndexWriter::flush() {
  if (is_lost_ && !file_->is_in_place()) {
    // Its old lines come along, since some of their segments may have been spared.
    create(file_->read_all().value_or(header_));
  }
  is_lost_ = false;
  if (unwritten_.empty()) return;
  file_->write(unwritten_);
  unwritten_.clear();
  file_->keep_room(spare_bytes_);
  unsynced_ = file_;
}

void IndexWriter::finish() {
  flush();
  file_->free_room();
}

}  // namespace camlane::stages
