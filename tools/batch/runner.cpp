#include "tools/batch/runner.hpp"

#include "pipeline/base/parallel.hpp"
#include "pipeline/base/secrets.hpp"
#include "tools/batch/job.hpp"
#include "tools/batch/summary.hpp"
#include "tools/cli/signals.hpp"

namespace camlane::tools {
namespace {

constexpr Nanos kLookAgainAfter = kSecond / 5;

}  // namespace

BatchRunner::BatchRunner(fs::path folder, const BatchConfig& config, const std::vector<BatchInput>& inputs,
                         const std::vector<const BatchInput*>& own, bool overwrite)
    : folder_(std::move(folder)), config_(config), inputs_(inputs), overwrite_(overwrite) {
  std::map<std::string, int> reasons;
  for (const BatchInput* input : own) {
    const std::optional<ResultRecord> result = find_result(folder_, *input);
    const std::string why = why_to_do(*input, result);
    if (why.empty()) {
      done_before_.push_back(input);
    } else {
      queue_.push_back(input);
      if (result && (overwrite_ || result->can_be_made_again(*input, config_.fingerprint(input->kind))))
        ++reasons[why];
    }
  }
  // One of those may be what ended the process, and must not keep the others from ever being done.
  std::stable_partition(queue_.begin(), queue_.end(),
                        [&](const BatchInput* input) { return !Draft::was_begun(folder_, *input); });
  if (!done_before_.empty())
    log::info("{} of {} inputs are done already; --overwrite does them again", done_before_.size(),
              own.size());
  for (const auto& [why, count] : reasons) {
    log::write(overwrite_ ? log::Level::info : log::Level::warn,
               fmt::format("replacing the results of {} input{}, since {}; the old files are deleted", count,
                           count > 1 ? "s" : "", why));
  }
}

std::string BatchRunner::why_to_do(const BatchInput& input, const std::optional<ResultRecord>& result) const {
  if (!result) return "it has no results";
  if (overwrite_) return "--overwrite is given";
  if (const char* why = result->why_outdated(input, config_.fingerprint(input.kind))) return why;
  return has_all_files(*result) ? "" : "a file of them is missing or emptied";
}

bool BatchRunner::run(const std::vector<std::shared_ptr<Device>>& devices, int jobs) {
  std::error_code error;
  fs::create_directories(folder_ / kBatchStateName, error);
  if (error) fail("cannot create the folder {}: {}", (folder_ / kBatchStateName).string(), error.message());
  // A batch that was to replace their results may have failed, or been killed.
  for (const BatchInput* input : done_before_) {
    fs::remove(failure_path(folder_, input->id));
    if (Draft::was_begun(folder_, *input)) Draft::try_begin(folder_, *input);
  }
  progress_.emplace(std::vector(queue_.begin(), queue_.end()));

  const std::size_t threads = std::min(queue_.size(), devices.size() * jobs);
  Flag finished;
  std::thread watcher = start_thread([&] { watch_until(finished); });
  const std::vector<std::string> faults =
      in_parallel(threads, [&](std::size_t thread) { work(devices[thread % devices.size()]); });
  finished.raise();
  watcher.join();
  for (const std::string& fault : faults) log::error("{}", fault);
  const bool is_all_done = progress_->conclude();
  write_summary(folder_, inputs_, config_);
  return is_all_done;
}

/// Keeps the bar and the summary fresh. The summary is also written at an interruption, since a second one
/// ends the process at once.
void BatchRunner::watch_until(const Flag& finished) {
  constexpr Nanos kShortestInterval = 2 * kSecond;
  // It reads a record of every input, and all shards do so, on a file system that others use too.
  constexpr int kRestForWork = 100;
  Nanos next_summary = 0;
  for (bool knows_of_stop = false; !finished.wait_for(kLookAgainAfter);) {
    progress_->show();
    const bool is_stopping = was_interrupted() && !std::exchange(knows_of_stop, true);
    const Nanos start = now();
    if (start < next_summary && !is_stopping) continue;
    try {
      write_summary(folder_, inputs_, config_);
    } catch (const std::exception& error) {
      // The last one's failure is the batch's.
      log::debug("{}", error.what());
    }
    next_summary = now() + std::max(kShortestInterval, kRestForWork * (now() - start));
  }
}

const BatchInput* BatchRunner::take_next() {
  const std::lock_guard lock(mutex_);
  if (queue_.empty() || was_interrupted()) return nullptr;
  const BatchInput* input = queue_.front();
  queue_.pop_front();
  return input;
}

void BatchRunner::work(const std::shared_ptr<Device>& device) {
  while (const BatchInput* input = take_next()) {
    if (try_input(*input, device)) continue;
    // The other batch may be killed, so this one comes back to it.
    std::unique_lock lock(mutex_);
    queue_.push_back(input);
    if (put_off_.insert(input).second) {
      log::info("{}: another batch is at work on it, so it waits until last", input->shown);
    } else {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::nanoseconds(kLookAgainAfter));
    }
  }
}

bool BatchRunner::try_input(const BatchInput& input, const std::shared_ptr<Device>& device) {
  // It keeps its lock until a failure is noted.
  std::unique_ptr<Draft> draft;
  try {
    draft = Draft::try_begin(folder_, input);
    if (!draft) return false;
    if (why_to_do(input, find_result(folder_, input)).empty()) {
      progress_->add_done(input, "another batch has done it");
    } else {
      make_results(input, *draft, device);
    }
  } catch (const std::exception& error) {
    if (!was_interrupted()) note_failure(input, redact(error.what()));
  }
  return true;
}

void BatchRunner::make_results(const BatchInput& input, Draft& draft, const std::shared_ptr<Device>& device) {
  if (!input.fault.empty()) throw Refusal(input.fault);
  const Nanos start = now();
  const std::optional<std::int64_t> frames = replay_input(input, config_, device, draft.folder(), *progress_);
  if (!frames) return;
  fs::remove(failure_path(folder_, input.id));
  const std::string name = draft.publish(config_.fingerprint(input.kind), *frames, overwrite_);
  progress_->add_done(input,
                      fmt::format("{} frames in {:.2f} s, to {}/", *frames, to_seconds(now() - start), name));
}

void BatchRunner::note_failure(const BatchInput& input, const std::string& error) {
  progress_->add_failed(input, error);
  try {
    write_failure(folder_, {.id = input.id, .input = input.shown, .path = input.path, .error = error});
  } catch (const std::exception& unwritten) {
    log::error("{}", unwritten.what());
  }
}

}  // namespace camlane::tools
