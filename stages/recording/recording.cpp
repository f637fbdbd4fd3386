#include "stages/recording/recording.hpp"

#include "pipeline/files/file_claims.hpp"
#include "pipeline/files/held_path.hpp"

namespace camlane::stages {
namespace {

constexpr const char* kRecordingPart = "the recording";

/// Once an earlier run's last segment is gone, its index goes too, and with it the folder.
void remove_index_if_alone(const fs::path& removed_segment) {
  const fs::path run = removed_segment.parent_path().parent_path();
  std::error_code error;
  // A run that is going on holds its index's lock.
  if (is_being_written(run / kIndexName)) return;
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
                         "Removes the oldest segments, over all runs, to stay under this size."),
           param::choice("encoder", &RecordParams::encoder, preference_names(),
                         "For cameras that send raw video. auto tries the hardware, then software."),
           incident_key()}};
}

Recording::Recording(const RunContext& context)
    : params_(context.config.sections.get<RecordParams>()),
      gpu_(context.device.info().gpu.value_or(0)),
      files_(context.files),
      meters_(context.meters),
      incidents_(params_.dir, context.config.section<IncidentParams>()) {
  for (const CameraConfig& camera : context.config.cameras) recent_.cameras.push_back(camera.name);
  const fs::path root = params_.dir;
  files_->claim(PathPattern(root, std::string("{run}/") + kIndexName, "", {"run"}), false);

  retention_ = std::make_shared<Retention>(root, "record", params_.max_gb, remove_index_if_alone);
}

Recording::Progress Recording::join(const std::string& camera, Nanos epoch, bool is_live) {
  const std::lock_guard lock(mutex_);
  epoch_ = epoch;
  if (!contains(recent_.cameras, camera)) {
    recent_.cameras.push_back(camera);
    append(camera_line(camera, now() - epoch));
  }
  Member& member = members_[camera];
  member = {.progress = member.progress, .is_live = is_live};
  return member.progress;
}

void Recording::leave(const std::string& camera, int segments, std::int64_t frames) {
  const std::lock_guard lock(mutex_);
  Member& member = members_[camera];
  member.progress.segments = segments;
  member.progress.frames = frames;
  member.has_left = true;
  member.is_writing = false;
}

fs::path Recording::open() {
  const std::lock_guard lock(mutex_);
  if (is_finished_) fail("the recording has ended");
  if (!index_) {
    // Earlier runs may have left no room even for this one's name.
    retention_->make_room();
    folder_ = params_.dir / files_->run_name(params_.dir);
    recent_.started_utc = clock_.emplace(epoch_.value()).started_utc();
    index_.emplace(folder_ / kIndexName, header_line(recent_.started_utc, recent_.cameras),
                   recent_.cameras.size());
    log::info("recording to {}", folder_.string());
  }
  return folder_;
}

void Recording::add(const RecordingIndex::Segment& segment) {
  // An incident's two sides, and time to finish it.
  const Nanos longest_incident = from_seconds(3 * kLongestIncidentSide);
  const std::lock_guard lock(mutex_);
  if (recent_.segments.size() >= trim_recent_at_) {
    recent_ = recent_.since(current_time() - longest_incident);
    trim_recent_at_ = 2 * recent_.segments.size();
  }
  recent_.segments.push_back(segment);
  members_[segment.camera].is_writing = true;
  append(line_of(segment));
}

void Recording::add(const RecordingIndex::Outage& outage) {
  const std::lock_guard lock(mutex_);
  recent_.outages.push_back(outage);
  members_[outage.camera].is_writing = false;
  append(line_of(outage));
}

void Recording::add(const RecordingIndex::Stall& stall) {
  const std::lock_guard lock(mutex_);
  recent_.stalls.push_back(stall);
  append(line_of(stall));
}

void Recording::note_written(const std::string& camera, Nanos latest) {
  const std::lock_guard lock(mutex_);
  members_[camera].progress.latest = latest;
  watch_clock();
}

void Recording::watch_clock() {
  const std::optional<ClockStep> step = index_ ? clock_->look() : std::nullopt;
  if (!step) return;
  const Nanos before = RunClock::as_it_read(recent_.started_utc, recent_.clock_steps).utc_at(step->time);
  log::info("the wall clock has stepped by {:+.3f} s, to {}; the recording's times follow it",
            to_seconds(step->utc - before), iso_utc(step->utc));
  recent_.clock_steps.push_back(*step);
  if (step->reason == ClockStep::Reason::set) clock_was_set_ = true;
  append(line_of(*step));
}

void Recording::append(const std::string& line) {
  ++revision_;
  if (!index_) return;
  index_->add(line);
  write_index(false);
}

void Recording::write_index(bool is_last) {
  if (index_->find_loss())
    meters_->report_loss(kRecordingPart, loss_of(index_->path()) + "; writing it again");
  try {
    if (is_last) {
      index_->finish();
    } else {
      index_->flush();
    }
  } catch (const std::exception& error) {
    meters_->report_failing(kRecordingPart, error.what());
  }
}

void Recording::sync() {
  if (clock_was_set_.exchange(false)) incidents_.correct_times();
  std::unique_lock lock(mutex_);
  if (!index_) return;
  watch_clock();
  write_index(false);
  const std::shared_ptr<const File> index = index_->take_unsynced();
  lock.unlock();
  if (!index) return;
  try {
    index->sync();
  } catch (const std::exception& error) {
    meters_->report_loss(kRecordingPart, error.what());
  }
  sync_folder(index->path().parent_path());
  sync_folder(params_.dir);
}

void Recording::finish() {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_finished_, true)) return;
  if (index_ && !recent_.segments.empty()) {
    watch_clock();
    recent_.end = now() - *epoch_;
    index_->add(end_line(recent_.end));
    write_index(true);
    lock.unlock();
    sync();
    lock.lock();
  } else if (std::error_code ignored; index_) {
    // A run that could keep no video must not pass for the newest recording.
    fs::remove(index_->path(), ignored);
  }
  index_.reset();
  lock.unlock();
  incidents_.finish();
}

Nanos Recording::current_time() const {
  std::optional<Nanos> files_time;
  for (const auto& [camera, member] : members_) {
    if (member.has_left) continue;
    if (member.is_live) return now() - *epoch_;
    const Nanos latest = member.progress.latest.value_or(0);
    files_time = std::min(files_time.value_or(latest), latest);
  }
  return files_time.value_or(now() - *epoch_);
}

StoredRun Recording::run_since(Nanos time) {
  const std::lock_guard lock(mutex_);
  RecordingIndex index = recent_.since(time);
  if (!clock_) index.started_utc = ClockWatch(*epoch_).started_utc();
  return {folder_, std::move(index)};
}

bool Recording::has_recorded(Nanos time) {
  // A frame takes a while to reach its file, and a camera may be in an outage that nobody has noticed yet.
  constexpr Nanos kShortestWait = kSecond / 2;
  constexpr Nanos kLongestWait = 10 * kSecond;
  const std::lock_guard lock(mutex_);
  const Nanos waited = current_time() - time;
  const bool is_behind = std::any_of(members_.begin(), members_.end(), [&](const auto& entry) {
    return entry.second.is_writing && entry.second.progress.latest < time;
  });
  return waited >= (is_behind ? kLongestWait : kShortestWait);
}

fs::path Recording::save_incident(std::optional<double> before_s, std::optional<double> after_s) {
  const log::Scope scope(log_);
  try {
    std::unique_lock lock(mutex_);
    if (!epoch_) refuse("the recording has not started");
    const TimeSpan span = incidents_.span_around(current_time(), before_s, after_s);
    lock.unlock();
    fs::path folder = incidents_.begin(
        {.span = span,
         .run = [this, span] { return run_since(span.from); },
         .revision = [this] { return revision_.load(); },
         .is_recorded = [this, span] { return has_recorded(span.to); },
         .on_failure = [this](const std::string& what) { meters_->report_loss("an incident", what); }});
    log::info("incident: keeping {:g} s in {}", to_seconds(span.to - span.from), folder.string());
    return folder;
  } catch (const std::exception& error) {
    const std::string message = fmt::format("the incident is refused and NOT saved: {}", error.what());
    log::error("{}", message);
    throw Refusal(message);
  }
}

}  // namespace camlane::stages
