#include "tools/batch/progress.hpp"

namespace camlane::tools {

BatchProgress::BatchProgress(const std::vector<const BatchInput*>& inputs) : inputs_(inputs.size()) {
  for (const BatchInput* input : inputs) bytes_ += input->bytes;
}

std::string BatchProgress::note_end_of(const BatchInput& input) {
  ended_bytes_ += input.bytes;
  last_line_ = now();
  return fmt::format("[{}/{}] {}", done_ + failed_, inputs_, input.shown);
}

void BatchProgress::add_done(const BatchInput& input, const std::string& outcome) {
  const std::lock_guard lock(mutex_);
  ++done_;
  log::info("{}: {}", note_end_of(input), outcome);
}

void BatchProgress::add_failed(const BatchInput& input, const std::string& error) {
  const std::lock_guard lock(mutex_);
  if (++failed_ == 1) first_failure_ = input.shown;
  log::error("{} failed: {}", note_end_of(input), error);
}

void BatchProgress::show() {
  constexpr int kWidth = 20;
  constexpr Nanos kLongestSilence = 10 * kSecond;
  const std::lock_guard lock(mutex_);
  const double elapsed = to_seconds(now() - started_);
  const double share = bytes_ > 0 ? static_cast<double>(ended_bytes_) / static_cast<double>(bytes_) : 0;
  std::string text = fmt::format("{} of {}, {} frames", done_ + failed_, inputs_, frames_.load());
  if (failed_ > 0) text += fmt::format(", {} failed", failed_);
  if (share > 0 && done_ > 0) {
    const auto left = static_cast<long>(std::ceil(elapsed * (1 - share) / share));
    text += fmt::format(", {}:{:02} left", left / 60, left % 60);
  }
  log::set_status_line(
      fmt::format("[{:<{}}] {}", std::string(static_cast<std::size_t>(share * kWidth), '#'), kWidth, text));
  if (now() - last_line_ < kLongestSilence) return;
  last_line_ = now();
  log::info("so far: {}", text);
}

bool BatchProgress::conclude() {
  const std::lock_guard lock(mutex_);
  log::set_status_line("");
  const double elapsed = to_seconds(now() - started_);
  log::info("summary: {} done and {} failed; {} frames in {:.2f} s, {:.1f} fps", done_, failed_,
            frames_.load(), elapsed, static_cast<double>(frames_) / elapsed);
  if (failed_ > 0) log::error("{} of {} inputs failed; the first: {}", failed_, inputs_, first_failure_);
  if (const std::size_t left = inputs_ - done_ - failed_; left > 0)
    log::error("stopped with {} of {} inputs unfinished; the same command goes on with them", left, inputs_);
  return done_ == inputs_;
}

}  // namespace camlane::tools
