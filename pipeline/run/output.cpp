#include "pipeline/run/output.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"

namespace camlane::pipeline {
namespace {
constexpr Nanos kRetryAfter = 2 * kSecond;
constexpr Nanos kStalledAfter = 3 * kSecond;
/// These hold no buffers, so an output can ride out a pause of several seconds.
constexpr int kQueuedWithoutPixels = 256;
}  // namespace

Output::Output(std::unique_ptr<Sink> sink, std::optional<double> fps, FeedLabel feed, bool live,
               StageMeter& meter, Meters& meters)
    : sink_(std::move(sink)),
      rate_(fps),
      feed_(std::move(feed)),
      live_(live),
      needs_pixels_(sink_->requirements().needs_pixels),
      meter_(meter),
      meters_(meters),
      queue_(capacity()) {}

std::string Output::title() const {
  return fmt::format("output \"{}\" of \"{}\"", meter_.name(), feed_.name);
}

int Output::capacity() const {
  if (!needs_pixels_) return kQueuedWithoutPixels;
  return live_ ? 8 : 2;
}

void Output::start(const Launch& launch, std::vector<SharedFlag> after) {
  if (!sink_->is_instant())
    thread_.start(
        launch, [this] { run(); }, std::move(after));
}

FrameRequirements Output::requirements() const {
  FrameRequirements requirements = sink_->requirements();
  requirements.quota = sink_->is_instant() || !needs_pixels_ ? 0 : capacity() + 1;
  return requirements;
}

bool Output::wants(const FrameInfo& info) {
  const int every = sink_->every();
  if (info.number % every != 0) return false;
  return !rate_ || rate_->admits(info.time, from_seconds(std::min(every / info.fps, kSecondsInDay)));
}

void Output::deliver(std::span<const Frame> frames) {
  if (sink_->is_instant()) {
    write(frames[0], now());
    return;
  }
  const Frame& whole = frames[0];
  Frame frame = needs_pixels_
                    ? whole
                    : Frame{.format = whole.format, .info = whole.info, .detections = whole.detections};
  // An encoder plans its bits and key frames by the rate, and a header states it.
  if (rate_) frame.info.fps = std::min(frame.info.fps, rate_->fps());
  if (!live_) {
    queue_.push({std::move(frame), now()});
  } else if (queue_.push_over_oldest({std::move(frame), now()})) {
    meter_.drop("queue_full");
    if (overload_.note_drop(now())) OverloadWarning::give(title());
    const Nanos since = writing_since_;
    if (since != 0 && now() - since > kStalledAfter && !stalled_.exchange(true)) {
      log::warn("{} is stalled, and drops its frames", title());
      meters_.set_output_error(meter_.id(), feed_.id, "it is stalled");
    }
  }
}

void Output::feed_ended(bool /*failed*/) {
  if (live_) deadline_.start();
  queue_.close();
}

void Output::run() {
  const bool watches = live_ && sink_->shows_outages();
  // The output that it takes over from may have left one.
  meters_.set_output_error(meter_.id(), feed_.id, "");
  // Frames that were in flight when the camera was lost must not end its outage.
  Nanos newest = 0;
  while (!queue_.finished()) {
    const std::optional<Queued> queued = queue_.pop_within(watches ? 200 * kMillisecond : kSecond);
    report_any_loss();
    if (queued) {
      newest = queued->frame.info.arrived;
      write(queued->frame, queued->since);
    } else if (watches && lost_at_ > newest && failure_.empty()) {
      attempt([&] { sink_->show_outage(deadline_); });
    }
  }
  const Nanos start = now();
  attempt([&] { sink_->finish(deadline_); });
  report_any_loss();
  meter_.add_busy(now() - start, feed_.id);
  meters_.note_frame_out(now());
}

void Output::write(const Frame& frame, Nanos queued_since) {
  const Nanos start = now();
  if (start < retry_at_) {
    meter_.drop("output_failed");
    return;
  }
  writing_since_ = start;
  const bool written = attempt([&] { sink_->write(frame, deadline_); });
  writing_since_ = 0;
  if (stalled_.exchange(false)) meters_.set_output_error(meter_.id(), feed_.id, failure_);
  const Nanos end = now();
  if (!written) {
    meter_.add_busy(end - start, feed_.id);
    meter_.drop("output_failed");
    return;
  }
  meter_.add(feed_, frame.info.number, start, end - start, start - queued_since);
  meter_.add_end_to_end(end - frame.info.captured);
  // A file takes a few frames before it shows that the disk is still full.
  if (!failure_.empty() && end - retry_at_ > kRetryAfter) {
    log::info("{} works again", title());
    failure_.clear();
    meters_.set_output_error(meter_.id(), feed_.id, "");
  }
}

void Output::report_any_loss() {
  const std::string loss = sink_->find_loss();
  if (!loss.empty()) meters_.report_loss(title(), loss, meter_.id());
}

bool Output::attempt(const std::function<void()>& action) {
  try {
    const Activity::Busy busy(meters_.activity(), live_);
    action();
    return true;
  } catch (const std::exception& error) {
    has_given_up_ = !sink_->can_start_afresh();
    const bool retries = live_ && !deadline_.has_started() && !has_given_up_;
    if (failure_.empty()) {
      meters_.report_failure(fmt::format("{}: {}{}", title(), error.what(), retries ? "; retrying" : ""));
    }
    failure_ = error.what();
    meters_.set_output_error(meter_.id(), feed_.id, failure_);
    retry_at_ = retries ? now() + kRetryAfter : kNever;
    return false;
  }
}

}  // namespace camlane::pipeline
