#pragma once

#include <thread>

#include "media/cameras/admission.hpp"
#include "media/cameras/camera_stream.hpp"
#include "media/decode/fallback_decoder.hpp"
#include "media/decode/seeker.hpp"

namespace camlane::media {

/// The thread that takes a camera's packets to frames.
class CameraDecoder {
 public:
  explicit CameraDecoder(CameraStream& stream);
  /// Closes the stream.
  ~CameraDecoder();
  CameraDecoder(const CameraDecoder&) = delete;
  CameraDecoder& operator=(const CameraDecoder&) = delete;

 private:
  void run();
  /// Returns whether it is to be decoded, and hides its picture if that would not be whole.
  bool admit(WaitingPacket& waiting);
  std::vector<Packet> seek(Packet packet);
  void on_frame(Decoded decoded);

  CameraStream& stream_;
  StopDeadline deadline_;
  LoadShedder shedder_;
  HalfDrawnPictures half_drawn_;
  bool is_waiting_ = false;
  Seeker seeker_;
  std::atomic<Nanos> last_fed_ = 0;
  std::thread thread_;
};

}  // namespace camlane::media
