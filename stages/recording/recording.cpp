#include "stages/recording/recording.hpp"

#include "pipeline/files/file_claims.hpp"

namespace camlane::stages {
namespace {

/// Once an earlier run's last segment is gone, its index goes too, and with it the folder.
void remove_index_if_alone(const fs::path& removed_segment, const fs::path& current_run) {
  const fs::path run = removed_segment.parent_path().parent_path();
  std::error_code error;
  if (run.filename() == current_run.filename()) return;
  for (fs::recursive_directory_iterator entry(run, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->is_directory(error) && entry->path().filename() != kIndexName) return;
  }
  fs::remove(run / kIndexName, error);
  for (fs::directory_iterator entry(run, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; entry->path() != removed_segment.parent_path())
      fs::remove(entry->path(), ignored);
  }
}

}  // namespace

Section record_section() {
  return {param::section("record", "Keeps what the cameras send, for replay.").replayed_as(InReplay::ignored),
          {param::path("dir", &RecordParams::dir, "Each run gets a new folder in here.").required(),
           param::number("segment_s", &RecordParams::segment_s, 0.1, kSecondsInDay,
                         "Starts a new file this often, at a key frame."),
           param::number("max_gb", &RecordParams::max_gb, 1e-6, 1e6,
                         "Removes the oldest segments, over all runs, to stay under this size.")}};
}

Recording::Recording(const RunContext& context)
    : params_(context.config.sections.get<RecordParams>()),
      gpu_(context.device.info().gpu.value_or(0)),
      files_(context.files),
      report_failing_(context.report_failing) {
  for (const CameraConfig& camera : context.config.cameras) cameras_.push_back(camera.name);
  const fs::path root = params_.dir;
  files_->claim(PathPattern(root, std::string("{run}/") + kIndexName, "", {"run"}), false);

  retention_ = std::make_shared<Retention>(root, "record", params_.max_gb,
                                           [files = files_, root](const fs::path& segment) {
                                             remove_index_if_alone(segment, files->run_name(root));
                                           });
}

void Recording::camera_started(Nanos epoch) {
  const std::lock_guard lock(mutex_);
  epoch_ = epoch;
  started_utc_ = utc_now() - (now() - epoch);
}

void Recording::open_index() {
  if (index_) return;
  const fs::path root = params_.dir;
  folder_ = root / files_->run_name(root);
  auto index = std::make_shared<File>(folder_ / kIndexName, File::Mode::replace);
  index->write(header_line(started_utc_, cameras_));
  index_ = std::move(index);
  log::info("recording to {}", folder_.string());
}

fs::path Recording::add(const RecordingIndex::Segment& segment) {
  const std::lock_guard lock(mutex_);
  open_index();
  index_->write(line_of(segment));
  return folder_ / segment.file;
}

void Recording::add(const RecordingIndex::Outage& outage) {
  const std::lock_guard lock(mutex_);
  if (index_) index_->write(line_of(outage));
}

void Recording::sync() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<File> index = index_;
  lock.unlock();
  if (!index) return;
  index->sync();
  sync_folder(index->path().parent_path());
  sync_folder(params_.dir);
}

void Recording::camera_finished() {
  {
    const std::lock_guard lock(mutex_);
    if (++finished_ < cameras_.size() || !index_) return;
    index_->write(end_line(now() - epoch_));
  }
  sync();
}

}  // namespace camlane::stages
