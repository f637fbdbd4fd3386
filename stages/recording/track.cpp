#include "stages/recording/track.hpp"

namespace camlane::stages {

Track::Track(std::shared_ptr<Recording> recording, std::string camera)
    : recording_(std::move(recording)),
      camera_(std::move(camera)),
      meter_(recording_->meters().add_recording(camera_)) {}

fs::path Track::begin_segment(RecordingIndex::Segment segment) {
  const std::lock_guard lock(mutex_);
  segment.camera = camera_;
  segment.file = fmt::format("{}/{:06}.mkv", camera_, segments_);
  segment.first_frame += skipped_;
  unlisted_ = segment;
  return recording_->open() / segment.file;
}

void Track::add_written(std::int64_t frames, Nanos latest) {
  pending_ -= frames;
  meter_.add(frames);
  const std::lock_guard lock(mutex_);
  last_time_ = latest;
  if (!unlisted_) return;
  recording_->add(*unlisted_);
  unlisted_.reset();
  ++segments_;
}

void Track::add_passed_over() {
  --pending_;
  const GapReason reason = gap_reason_;
  meter_.drop(reason == GapReason::camera ? "no_key_frame" : reason_name(reason));
}

void Track::drop_pending() {
  if (const std::int64_t lost = pending_.exchange(0); lost > 0)
    meter_.drop(reason_name(GapReason::write_failed), lost);
}

void Track::begin_gap(GapReason reason) {
  gap_reason_ = reason;
  const std::lock_guard lock(mutex_);
  if (last_time_) recording_->add(RecordingIndex::Outage{camera_, *last_time_, reason});
  last_time_.reset();
}

}  // namespace camlane::stages
