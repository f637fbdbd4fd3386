#include "media/cameras/camera_decoder.hpp"

#include "pipeline/base/thread.hpp"

namespace camlane::media {

CameraDecoder::CameraDecoder(CameraStream& stream) : stream_(stream), seeker_(stream.request().start) {
  thread_ = start_thread([this] { run(); });
}

CameraDecoder::~CameraDecoder() {
  deadline_.start();
  stream_.close();
  thread_.join();
}

void CameraDecoder::run() {
  try {
    FallbackDecoder decoder(stream_.request().decode, std::bind_front(&CameraDecoder::on_frame, this),
                            deadline_);
    while (std::optional<WaitingPacket> waiting = stream_.next_packet()) {
      if (deadline_.has_started()) break;
      if (!admit(*waiting)) continue;
      if (stream_.is_live())
        std::this_thread::sleep_until(
            time_point(shedder_.due_time(waiting->packet, waiting->entered, now())));
      last_fed_ = now();
      for (const Packet& packet : seek(std::move(waiting->packet))) decoder.decode(packet);
    }
    if (!deadline_.has_started()) decoder.drain();
  } catch (const std::exception& error) {
    stream_.end(PipeError{error.what()});
  }
  stream_.end_decoding();
}

bool CameraDecoder::admit(WaitingPacket& waiting) {
  Packet& packet = waiting.packet;
  const bool is_shed = stream_.is_live() && !shedder_.admits(packet, waiting.entered, now());
  if (is_shed) {
    half_drawn_.start_afresh();
    stream_.note_undecoded_frame();
  }
  const bool waits = is_shed || half_drawn_.includes(packet);
  if (waiting.is_damaged && !is_shed) stream_.note_lost_frame();
  if (waits || waiting.is_damaged) packet.info.shows = Shows::hidden_frame;
  if (waits || is_waiting_) {
    stream_.note([&](StreamInfo& known) {
      known.awaits_key_frame = waits;
      ++known.passed_over;
    });
  }
  is_waiting_ = waits;
  return !is_shed;
}

std::vector<Packet> CameraDecoder::seek(Packet packet) {
  const bool was_seeking = !seeker_.has_arrived();
  std::vector<Packet> due = seeker_.add(std::move(packet));
  if (was_seeking) {
    stream_.note([&](StreamInfo& known) {
      known.origin = seeker_.origin();
      known.skipped = seeker_.skipped();
    });
  }
  return due;
}

void CameraDecoder::on_frame(Decoded decoded) {
  if (decoded.frame && decoded.packet.shows != Shows::hidden_frame)
    stream_.deliver(std::move(decoded), last_fed_);
}

}  // namespace camlane::media
