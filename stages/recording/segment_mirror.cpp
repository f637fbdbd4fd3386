#include "stages/recording/segment_mirror.hpp"

#include "stages/recording/excerpt_files.hpp"

namespace camlane::stages {

std::unique_ptr<SegmentMirror> SegmentMirror::make(const fs::path& source, const fs::path& target) {
  auto mirror = std::make_unique<SegmentMirror>();
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  fs::create_hard_link(source, target, error);
  if (!error) return mirror;
  mirror->source_ = hold_file(source);
  if (!mirror->source_ && errno == ENOENT) return nullptr;
  if (!mirror->source_) fail("cannot read {}: {}", source.string(), errno_text());
  mirror->copy_.emplace(target, File::Mode::replace);
  return mirror;
}

void SegmentMirror::follow() {
  if (!source_) return;
  const bool is_finished = !is_being_written(fmt::format("/proc/self/fd/{}", source_->get()));
  copied_ = append_rest_of(*source_, copied_, *copy_);
  // The lengths that the muxer fills in later are missed. Matroska is read without them, as a stream is.
  if (is_finished) source_.reset();
}

void SegmentMirror::sync() {
  if (!copy_) return;
  copy_->sync();
  if (!source_) copy_.reset();
}

}  // namespace camlane::stages
