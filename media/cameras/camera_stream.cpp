#include "media/cameras/camera_stream.hpp"

#include "media/packet.hpp"

namespace camlane::media {

CameraStream::CameraStream(StreamRequest request)
    : request_(std::move(request)),
      backlog_(is_live()),
      packets_(request_.refresh_frames),
      clock_(request_.not_before),
      rate_(is_live()) {}

void CameraStream::note_video(const std::string& chain) {
  note([&](StreamInfo& known) {
    known.has_video = true;
    known.chain = chain;
  });
}

bool CameraStream::add_coded(const CodedFrame& frame) {
  if (is_closed_) return false;
  note_data();
  // A connection may begin within a frame.
  const bool is_first = !packets_.has_had_frame();
  const bool had_started = packets_.has_started();
  std::optional<Packet> packet = packets_.make(frame);
  if (!had_started) {
    note([&](StreamInfo& known) {
      known.awaits_key_frame = !packet;
      ++known.passed_over;
    });
  }
  if (!packet) {
    if (frame.is_damaged && !is_first) note_lost_frame();
    return true;
  }
  if (frame.has_camera_time) {
    if (packet->is_key()) note_stated_fps(packet->stated_fps().value_or(0));
    // A second field goes with its first.
    if (packet->info.shows != Shows::nothing)
      last_time_ = clock_.place(frame.time, frame.arrived, packets_.is_reordered());
    packet->time = last_time_;
  }
  // A recording gets every packet, also those that the decoder has no time for.
  if (request_.on_packet) request_.on_packet(*packet);
  return backlog_.push({std::move(*packet), now(), frame.is_damaged});
}

bool CameraStream::add_raw(Frame frame, std::optional<Nanos> time, bool is_camera_time) {
  note_data();
  // The decoder's thread is not needed.
  if (!is_raw_.exchange(true)) backlog_.close();
  const Nanos arrived = now();
  Decoded decoded;
  decoded.frame = std::move(frame);
  decoded.time = is_camera_time ? clock_.place(time, arrived, false) : time.value_or(arrived);
  return deliver(std::move(decoded), arrived);
}

bool CameraStream::deliver(Decoded decoded, Nanos began) {
  decoded.arrived = now();
  // A live source's wait for the camera is not work.
  began = is_live() ? std::max(began, resumed_) : resumed_;
  decoded.work = began > 0 ? decoded.arrived - began : 0;
  decoded.time = rate_.add_frame(decoded.time, stated_fps_);
  decoded.fps = rate_.fps();
  bool is_before_start = false;
  note([&](StreamInfo& known) {
    if (!known.origin) known.origin = decoded.time;
    is_before_start = request_.start > 0 && decoded.time - *known.origin < request_.start - kRoundingSlack;
    if (is_before_start) ++known.skipped;
  });
  const bool is_wanted = is_before_start ? !is_closed_ : frames_.push(std::move(decoded));
  resumed_ = now();
  return is_wanted;
}

void CameraStream::end(const std::optional<PipeError>& error) {
  if (const std::lock_guard lock(mutex_); !error_) error_ = error;
  backlog_.close();
  if (is_raw_) frames_.close();
}

void CameraStream::end_decoding() {
  if (!is_raw_) frames_.close();
}

void CameraStream::report_dropped() {
  const DroppedFrames dropped = {undecoded_.exchange(0), lost_.exchange(0)};
  if (request_.on_dropped && dropped.undecoded + dropped.lost > 0) request_.on_dropped(dropped);
}

void CameraStream::close() {
  is_closed_ = true;
  backlog_.close();
  frames_.close();
}

std::optional<PipeError> CameraStream::error() const {
  const std::lock_guard lock(mutex_);
  return error_;
}

StreamInfo CameraStream::info() const {
  const std::lock_guard lock(mutex_);
  StreamInfo info = info_;
  info.arrivals = arrivals_;
  return info;
}

}  // namespace camlane::media
