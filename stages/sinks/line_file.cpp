#include "stages/sinks/line_file.hpp"

namespace camlane::stages {

std::shared_ptr<LineFile> LineFile::share(const SinkSetup& setup) {
  const PathPattern pattern = setup.pattern({"camera", "run", "time"});
  setup.claim(pattern, fmt::format("output {}", setup.output.id));
  std::weak_ptr<LineFile>& known = setup.shared.line_files[pattern.text()];
  std::shared_ptr<LineFile> file = known.lock();
  if (!file) file = std::make_shared<LineFile>(setup, pattern);
  known = file;
  ++file->sinks_;
  return file;
}

void LineFile::write(std::string_view line, const FrameInfo& frame, const StopDeadline& deadline) {
  if (setup_.files.discards()) return;
  const std::lock_guard lock(mutex_);
  deadline_ = deadline;
  // The feeds that waited behind a stuck write do not each wait as long again.
  if (waiting_since_ == 0) waiting_since_ = now();
  if (!names_) names_.emplace(setup_, pattern_);
  if (!file_.is_open()) {
    names_->retry();
    file_.open(names_->next(frame), [this] { deadline_.check(waiting_since_); });
  }
  file_.write(line);
  waiting_since_ = 0;
}

std::string LineFile::find_loss() {
  const std::lock_guard lock(mutex_);
  return file_.find_loss();
}

void LineFile::finish() {
  const std::lock_guard lock(mutex_);
  if (--sinks_ > 0) return;
  file_.finish();
}

void LineFile::withdraw() { --sinks_; }

}  // namespace camlane::stages
