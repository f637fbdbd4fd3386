// A lane's frames, from its input to its consumers.

#include "pipeline/run/lane.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::pipeline {

void Lane::tell_camera_lost() {
  for (const Attached& attached : consumers_) attached.consumer->camera_lost();
}

void Lane::run() {
  try {
    context_.run.device.bind_thread();
  } catch (const std::exception& error) {
    fail_with(error.what());
  }
  for (bool has_ended = false; !has_ended;) {
    try {
      has_ended = !advance();
    } catch (const std::exception& error) {
      // The consumers must still hear of the end, or the run would wait for them for ever.
      turn_ = {};
      fail_with(error.what());
    }
  }
}

bool Lane::advance() {
  // With frames in flight there is other work to do, so it does not wait for the next.
  LaneInput::Result result = LaneInput::Result::nothing_yet;
  if (!in_flight_.full()) result = input_.next(next_, in_flight_.empty(), leaves_input_);
  if (result == LaneInput::Result::frames) {
    start_next();
  } else if (!in_flight_.empty()) {
    finish_oldest();
  } else if (result == LaneInput::Result::ended || leaves_input_) {
    return false;
  }
  return true;
}

bool Lane::note_formats() {
  bool changed = false;
  for (std::size_t i = 0; i < next_.frames.size(); ++i) {
    const Frame& frame = next_.frames[i];
    Plan::Value& known = input_formats_[i];
    if (!frame || (known.format == frame.format && known.memory == frame.view.memory)) continue;
    known.format = frame.format;
    known.memory = frame.view.memory;
    changed = true;
  }
  return changed;
}

bool Lane::take_shared_buffers(int slot) {
  if (schedule_->take_shared_buffers(slot, false)) return true;
  // Its own frames may give one back.
  while (!in_flight_.empty()) finish_oldest();
  try {
    return schedule_->take_shared_buffers(slot, true);
  } catch (const std::exception& error) {
    schedule_->release(slot);
    if (!std::exchange(has_lacked_a_buffer_, true))
      context_.meters.report_failure(fmt::format("{}: {}; retrying", layout_.title, error.what()));
    return false;
  }
}

bool Lane::is_viewer(const Attached& attached) const {
  return request_.taps[attached.first_tap].tap.requirements.on_demand;
}

bool Lane::has_lost_its_consumers() const {
  const auto has_given_up = [](const Attached& attached) { return attached.consumer->has_given_up(); };
  const auto goes_on = [&](const Attached& attached) {
    return !has_given_up(attached) && !is_viewer(attached);
  };
  return std::any_of(consumers_.begin(), consumers_.end(), has_given_up) &&
         std::none_of(consumers_.begin(), consumers_.end(), goes_on);
}

void Lane::start_next() {
  if (has_lost_its_consumers()) input_.give_up();
  if (!failed_ && (note_formats() || (retry_at_ && now() >= *retry_at_))) replan();
  const int slot = static_cast<int>(started_ % request_.in_flight);
  const bool has_buffers = !failed_ && schedule_ && take_shared_buffers(slot);
  if (failed_ || !has_buffers) {
    std::fill(next_.frames.begin(), next_.frames.end(), Frame());
    if (!failed_) context_.meters.note_failing(layout_.title);
    const char* cause = retry_at_ || schedule_ ? "no_memory" : "does_not_fit";
    input_.count_drop(std::move(next_.token), failed_ ? "failed" : cause);
    return;
  }
  ++started_;
  const bool viewers_wait = schedule_->keeps_viewers_waiting();
  for (const Attached& attached : consumers_) {
    const Need need = is_viewer(attached) ? Need::viewer : Need::pipeline;
    const bool must_wait = need == Need::viewer && viewers_wait;
    const bool wanted =
        !must_wait && schedule_->has_room_for(attached.first_tap) && attached.consumer->wants(next_.info);
    std::fill_n(wanted_[slot].begin() + attached.first_tap, attached.taps(), wanted ? need : Need::nobody);
  }
  turn_ = context_.streams.take_turn();
  const Activity::Busy busy(context_.meters.activity(), live_);
  schedule_->submit(slot, next_.frames, next_.presence, next_.info, wanted_[slot], should_time(now()));
  in_flight_.push({slot, next_.info, std::move(next_.token)});
}

bool Lane::should_time(Nanos moment) {
  // On a GPU, timing a frame costs the host more than queueing it. At high rates a sample serves as well.
  constexpr Nanos kShortestGap = 2 * kMillisecond;
  if (context_.run.device.is_cuda() && !context_.meters.is_tracing() && moment - last_timed_ < kShortestGap)
    return false;
  last_timed_ = moment;
  return true;
}

void Lane::finish_oldest() {
  StartedFrame frame = in_flight_.pop();
  const int slot = frame.slot;
  try {
    const Activity::Busy busy(context_.meters.activity(), live_);
    schedule_->complete(slot);
  } catch (const std::exception& error) {
    fail_with(error.what());
  }
  turn_ = {};
  if (failed_) {
    input_.count_drop(std::move(frame.token), "failed");
  } else {
    deliver(std::move(frame));
  }
  schedule_->release(slot);
}

void Lane::deliver(StartedFrame frame) {
  input_.count_out(std::move(frame.token), frame.info, now());
  for (const Attached& attached : consumers_) {
    if (wanted_[frame.slot][attached.first_tap] == Need::nobody) continue;
    const std::span<Frame> frames(results_.data(), attached.taps());
    for (int tap = 0; tap < attached.taps(); ++tap)
      frames[tap] = schedule_->result(frame.slot, attached.first_tap + tap);
    attached.consumer->deliver(frames);
    std::fill(frames.begin(), frames.end(), Frame());
  }
}

void Lane::fail_with(const std::string& reason) {
  if (failed_) return;
  failed_ = true;
  context_.meters.report_failure(layout_.title + ": " + reason);
  set_fault(reason);
  input_.abandon(reason);
}

void Lane::set_fault(const std::string& reason) {
  const std::lock_guard lock(fault_mutex_);
  fault_ = redact(reason);
}

std::string Lane::fault() const {
  const std::lock_guard lock(fault_mutex_);
  return fault_;
}

}  // namespace camlane::pipeline
