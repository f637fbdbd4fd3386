#include "stages/sinks/line_file.hpp"

#include "pipeline/files/held_path.hpp"

namespace camlane::stages {

std::shared_ptr<LineFile> LineFile::share(const SinkSetup& setup) {
  const PathPattern pattern = setup.pattern({"camera", "run", "time"});
  setup.claim(pattern, fmt::format("output {}", setup.output.id));
  std::weak_ptr<LineFile>& known = setup.shared.line_files[pattern.text()];
  std::shared_ptr<LineFile> file = known.lock();
  if (!file) file = std::make_shared<LineFile>(setup, pattern);
  known = file;
  return file;
}

void LineFile::write(std::string_view line, const FrameInfo& frame, const StopDeadline& deadline) {
  if (setup_.files.discards()) return;
  const std::lock_guard lock(mutex_);
  deadline_ = deadline;
  // The feeds that waited behind a stuck write do not each wait as long again.
  if (waiting_since_ == 0) waiting_since_ = now();
  if (!names_) names_.emplace(setup_, pattern_);
  if (!file_) {
    names_->retry();
    file_ = std::make_unique<File>(names_->next(frame), File::Mode::replace,
                                   [this] { deadline_.check(waiting_since_); });
  }
  file_->write(line);
  waiting_since_ = 0;
}

std::string LineFile::find_loss() {
  const std::lock_guard lock(mutex_);
  close_if_lost();
  return std::exchange(loss_, "");
}

void LineFile::finish() {
  const std::lock_guard lock(mutex_);
  close_if_lost();
  if (file_) file_->sync();
}

void LineFile::close_if_lost() {
  if (!file_ || file_->is_in_place()) return;
  loss_ = loss_of(file_->path());
  file_.reset();
}

}  // namespace camlane::stages
