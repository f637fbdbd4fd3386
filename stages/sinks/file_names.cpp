#include "stages/sinks/file_names.hpp"

namespace camlane::stages {

FileNames::FileNames(const SinkSetup& setup, PathPattern pattern)
    : pattern_(std::move(pattern)),
      run_(setup.run_name(pattern_)),
      live_(setup.live),
      replaces_older_files_((setup.output.overwrite || setup.files.overwrites()) && !pattern_.has("run") &&
                            !setup.follows_wall_clock(pattern_)),
      written_(setup.shared.written_names),
      progress_(written_->of(pattern_)) {}

NameKey FileNames::key_of(const FrameInfo& frame) const {
  // A plain file has no capture time, so the time in it stands in, as on the first day of 1970.
  const Nanos time = live_ || frame.recorded_utc != 0 ? frame.utc() : frame.time;
  return {.millisecond = pattern_.has("time") ? std::max<Nanos>(time, 0) / kMillisecond : 0,
          .frame = pattern_.has("frame") ? frame.number : 0};
}

fs::path FileNames::path_of_key(const NameKey& key) const {
  fs::path path = pattern_.expand({key.frame, key.segment, run_, key.millisecond * kMillisecond});
  if (key.copy > 1)
    path.replace_filename(fmt::format("{}~{}{}", path.stem().string(), key.copy, path.extension().string()));
  return path;
}

bool FileNames::is_free(const NameKey& key) const {
  if (replaces_older_files_ && key > progress_->highest) return true;
  std::error_code error;
  return !fs::is_regular_file(path_of_key(key), error);
}

fs::path FileNames::take(const NameKey& key) {
  if (key > progress_->highest) progress_->highest = key;
  last_ = path_of_key(key);
  return last_;
}

fs::path FileNames::take_copy(NameKey key) {
  const std::lock_guard lock(progress_->mutex);
  const std::optional<NameKey>& highest = progress_->highest;
  if (highest && highest->millisecond == key.millisecond && highest->frame == key.frame)
    key.copy = highest->copy + 1;
  while (!is_free(key)) ++key.copy;
  if (key.copy > 1 && !std::exchange(has_told_of_copies_, true))
    log::warn("{} has a number after ~ because its name was taken; others may follow",
              path_of_key(key).string());
  return take(key);
}

fs::path FileNames::take_segment(NameKey key) {
  const std::lock_guard lock(progress_->mutex);
  if (progress_->highest) key.segment = std::max(key.segment, progress_->highest->segment + 1);
  // Another program may have taken a name since the run began.
  while (!is_free(key)) ++key.segment;
  return take(key);
}

std::optional<fs::path> FileNames::take_the_only_name() {
  const std::lock_guard lock(progress_->mutex);
  std::error_code error;
  const bool is_a_pipe = fs::is_other(path_of_key({}), error);
  if (is_a_pipe || (!progress_->highest && is_free({}))) return take({});
  return {};
}

fs::path FileNames::of_frame(const FrameInfo& frame) {
  return names_frames(pattern_) ? take_copy(key_of(frame)) : path_of_key({});
}

fs::path FileNames::next(const FrameInfo& first) {
  std::error_code error;
  NameKey key = key_of(first);
  const bool retrying = std::exchange(retrying_, false);
  const bool takes_the_last_place =
      !last_.empty() && (fs::is_other(last_, error) || (retrying && !fs::exists(last_, error)));
  if (takes_the_last_place && !pattern_.has("time")) return last_;
  if (pattern_.has("segment")) return take_segment(key);
  if (pattern_.has("time")) return take_copy(key);
  if (const std::optional<fs::path> path = take_the_only_name()) return *path;
  log::warn("{} is left as it is, and the output goes on in a numbered file beside it",
            path_of_key({}).string());
  pattern_.append_to_stem("segment");
  progress_ = written_->of(pattern_);
  // These names were never claimed.
  replaces_older_files_ = false;
  key.segment = 1;
  return take_segment(key);
}

}  // namespace camlane::stages
