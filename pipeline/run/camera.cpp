#include "pipeline/run/camera.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/config/config.hpp"
#include "pipeline/device/cuda_context.hpp"

namespace camlane::pipeline {

Camera::Camera(FeedLabel feed, std::unique_ptr<Source> source, FeedIdentity& identity,
               const FeedContext& context)
    : feed_(std::move(feed)),
      context_(context),
      source_(std::move(source)),
      live_(source_->is_live()),
      has_outages_(source_->has_outages()),
      is_recorded_(source_->is_recorded()),
      identity_(identity),
      device_(context.run.device),
      meters_(context.meters),
      meter_(meters_.add_camera(feed_.name)),
      decode_(meters_.step({StepKind::decode}, kDecode, kDecode, 0)) {}

void Camera::probe() {
  device_.bind_thread();
  info_ = source_->probe(stop_);
  // Its row may still be that of the camera that it is to replace.
  if (!context_.run.is_change) set_decoder(info_.decoder);
}

void Camera::prepare(int in_flight, const CameraLimits& limits) {
  buffers_ = buffers_for(in_flight);
  limits_ = limits;
  device_.bind_thread();
  source_->prepare();
  if (info_.format && info_.uses_pool) acquire(*info_.format);
}

std::optional<double> Camera::progress() const {
  if (stop_.raised()) return 1.0;
  Nanos length = info_.duration;
  if (limits_.media_time) length = length > 0 ? std::min(length, *limits_.media_time) : *limits_.media_time;
  if (length == 0 && !limits_.frames) return {};
  const double by_time = length > 0 ? to_seconds(position_) / to_seconds(length) : 0;
  const double by_count =
      limits_.frames ? static_cast<double>(pushed_) / static_cast<double>(*limits_.frames) : 0;
  return std::clamp(std::max(by_time, by_count), 0.0, 1.0);
}

void Camera::start(const Launch& launch, std::vector<SharedFlag> after) {
  thread_.start(
      launch, [this, epoch = launch.epoch] { run(epoch); }, std::move(after));
}

void Camera::retire() {
  is_retired_ = true;
  stop_.raise();
}

void Camera::run(Nanos epoch) {
  epoch_ = epoch;
  first_number_ = identity_.next_number;
  if (context_.run.is_change) {
    limits_.first_time =
        limits_.paced ? now() - epoch : std::max(limits_.first_time, identity_.next_time.load());
    meter_.edit([&](CameraReport& row) {
      row.state = CameraState::connecting;
      row.decoder = info_.decoder;
      row.chain.clear();
      row.error.clear();
    });
  }
  try {
    device_.bind_thread();
    source_->run(*this);
  } catch (const std::exception& error) {
    meters_.report_failure(fmt::format("camera \"{}\": {}", feed_.name, error.what()));
    abandon(error.what());
    if (limits_.on_failure && !is_retired_) limits_.on_failure();
  }
  stop_.raise();
  queue_.close();
  source_->release();
  // The camera that takes its place may need its device.
  if (is_retired_) source_.reset();
}

Frame Camera::acquire(const FrameFormat& format) {
  if (!pool_.holds(format)) {
    // The thread may be an application's.
    const CudaContextGuard guard;
    device_.bind_thread();
    pool_ = {};
    pool_ = FramePool(device_, format, device_.host_memory(), buffers_);
  }
  return pool_.acquire();
}

bool Camera::push(Frame frame, Nanos work) {
  FrameInfo& info = frame.info;
  const Nanos made = now();
  if (!live_) info.time += limits_.first_time;
  // Half a millisecond, since containers round their times.
  if (limits_.media_time && info.time >= *limits_.media_time - kMillisecond / 2) return false;
  if (limits_.paced && !live_) {
    if (stop_.wait_until(epoch_ + info.time)) return false;
    info.arrived = 0;
  }
  if (stop_.raised()) return false;
  source_->note_taken(frame);
  info.number += first_number_;
  identity_.next_number = info.number + 1;
  if (!live_) identity_.next_time = info.time + from_seconds(1 / info.fps);
  if (info.arrived == 0) info.arrived = now();
  if (info.captured == 0) info.captured = info.arrived;
  meters_.note_frame_in(std::max(epoch_, std::min(info.arrived, made - work)));
  decode_.add(feed_, info.number, made - work, work, 0);
  position_ = info.time;
  note_arrival(frame);
  Arrival arrival = {std::move(frame), meter_.frame_received()};
  if (!live_) {
    queue_.push(std::move(arrival));
  } else if (std::optional<Arrival> oldest = queue_.push_over_oldest(std::move(arrival))) {
    meter_.drop(std::move(oldest->token), "queue_full");
    if (overload_.note_drop(now())) OverloadWarning::give(fmt::format("camera \"{}\"", feed_.name));
  }
  ++pushed_;
  return pushed_ != limits_.frames && !stop_.raised();
}

void Camera::note_arrival(const Frame& frame) {
  const bool was_delivering = std::exchange(delivering_, true);
  const bool returned = !was_delivering && pushed_ > 0;
  if (!was_delivering && live_) {
    log::info("camera \"{}\" is {}: {}", feed_.name, returned ? "back" : "live",
              kernels::to_string(frame.format.upright_size()));
    lost_because_.clear();
  }
  meter_.edit([&](CameraReport& row) {
    row.size = frame.format.upright_size();
    row.nominal_fps = frame.info.fps;
    row.late_s = limits_.paced && !live_ ? to_seconds(frame.info.arrived - epoch_ - frame.info.time) : 0;
    row.state = CameraState::live;
    row.reconnects += returned ? 1 : 0;
    if (!was_delivering) row.error.clear();
  });
}

void Camera::set_decoder(const std::string& name) {
  meter_.edit([&](CameraReport& row) { row.decoder = name; });
}

void Camera::set_chain(const std::string& elements) {
  log::debug("camera \"{}\": {}", feed_.name, elements);
  meter_.edit([&](CameraReport& row) { row.chain = redact(elements); });
}

void Camera::report_lost(const std::string& reason) {
  const bool was_delivering = std::exchange(delivering_, false);
  // A night of retries for one cause is one line.
  if (reason != lost_because_) {
    lost_because_ = reason;
    log::warn("camera \"{}\" {}: {}{}", feed_.name, pushed_ > 0 ? "is lost" : "is not there yet", reason,
              stop_.raised() ? "" : "; retrying");
  }
  meter_.edit([&](CameraReport& row) {
    row.state = pushed_ > 0 ? CameraState::lost : CameraState::connecting;
    row.error = reason;
  });
  if (was_delivering) tell_camera_lost();
}

void Camera::report_damage(const std::string& what) {
  if (live_ && is_retired_) {
    log::warn("camera \"{}\": {}", feed_.name, what);
    return;
  }
  meters_.report_failure(fmt::format("camera \"{}\": {}", feed_.name, what), log::Level::warn);
  meter_.edit([&](CameraReport& row) { row.error = what; });
}

LaneInput::Result Camera::next(InputFrames& into, bool wait, const std::atomic<bool>& leaves) {
  if (leaves) return Result::nothing_yet;
  std::optional<Arrival> arrival = wait ? queue_.pop_unless(leaves) : queue_.pop_within(0);
  if (!arrival) return wait && !leaves ? Result::ended : Result::nothing_yet;
  into.info = arrival->frame.info;
  into.frames[0] = std::move(arrival->frame);
  into.presence[0] = Presence::current;
  into.token = std::move(arrival->token);
  return Result::frames;
}

void Camera::count_out(FrameToken token, const FrameInfo& info, Nanos moment) {
  meter_.frame_out(std::move(token), moment, moment - info.arrived);
  meters_.note_frame_out(moment);
}

void Camera::abandon(const std::string& reason) {
  failed_ = true;
  meter_.edit([&](CameraReport& row) { row.error = reason; });
  stop_.raise();
}

void Camera::give_up() {
  if (is_recorded_) return;
  is_given_up_ = true;
  request_stop();
}

bool Camera::close() {
  // Its row is gone, or is another camera's.
  if (is_retired_) return failed_;
  // One that was not there at the end is left as lost or connecting.
  const bool absent = live_ && !delivering_ && (pushed_ == 0 || !lost_because_.empty());
  meter_.edit([&](CameraReport& row) {
    if (failed_ || !absent) row.state = failed_ ? CameraState::failed : CameraState::ended;
  });
  if (absent && pushed_ == 0 && !failed_ && !lost_because_.empty()) {
    meters_.report_failure(fmt::format("camera \"{}\" never gave a frame: {}", feed_.name, lost_because_));
  }
  return failed_;
}

}  // namespace camlane::pipeline
