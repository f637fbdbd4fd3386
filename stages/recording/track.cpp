#include "stages/recording/track.hpp"

namespace camlane::stages {

Track::Track(std::shared_ptr<Recording> recording, std::string camera)
    : recording_(std::move(recording)),
      camera_(std::move(camera)),
      meter_(recording_->meters().add_recording(camera_)) {}

void Track::start(Nanos epoch, bool is_live) {
  const Recording::Progress before = recording_->join(camera_, epoch, is_live);
  skipped_ = before.frames;
  const std::lock_guard lock(mutex_);
  segments_ = before.segments;
  // A replay takes frames that are within 2 ms across a cut for one.
  if (before.latest) earliest_start_ = *before.latest + 2 * kMillisecond;
}

void Track::finish() {
  begin_gap(GapReason::stop);
  const std::lock_guard lock(mutex_);
  recording_->leave(camera_, segments_, numbered_ + skipped_);
}

fs::path Track::begin_segment(RecordingIndex::Segment segment) {
  const std::lock_guard lock(mutex_);
  segment.camera = camera_;
  segment.file = segment_file(camera_, segments_);
  segment.first_frame += skipped_;
  if (earliest_start_) delay_ = std::max<Nanos>(*earliest_start_ - segment.start, 0);
  earliest_start_.reset();
  segment.start += delay_;
  period_ = from_seconds(1 / segment.fps);
  unlisted_ = segment;
  return recording_->open() / segment.file;
}

void Track::add_written(std::int64_t frames, Nanos latest) {
  pending_ -= frames;
  meter_.add(frames);
  const std::lock_guard lock(mutex_);
  latest += delay_;
  look_for_stall(frames, latest);
  last_time_ = latest;
  if (unlisted_) {
    recording_->add(*unlisted_);
    unlisted_.reset();
    ++segments_;
  }
  recording_->note_written(camera_, latest);
}

void Track::look_for_stall(std::int64_t frames, Nanos latest) {
  // More than B-frames put between a frame and the next that is stored.
  constexpr int kLeastIntervals = 10;
  if (!last_time_ || frames == 0 || latest <= *last_time_) return;
  const Nanos resumed = unlisted_ ? unlisted_->start : latest - (frames - 1) * period_;
  const Nanos interval = resumed - *last_time_;
  // A camera may be much slower than it states, which is no stall at each frame.
  const Nanos usual = std::max(period_, std::exchange(last_interval_, interval));
  if (interval > std::max(kSecond, kLeastIntervals * usual))
    recording_->add(RecordingIndex::Stall{camera_, *last_time_, resumed});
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
