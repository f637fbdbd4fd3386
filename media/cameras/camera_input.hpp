#pragma once

#include "media/common.hpp"
#include "media/gst/handles.hpp"
#include "media/gst/pipe_error.hpp"

namespace camlane::media {

class Pipe;

/// The GStreamer elements in front of a camera's decoder, and what is known of their ways. One thread uses
/// it.
class CameraInput {
 public:
  virtual ~CameraInput() = default;

  /// Adds the elements for one attempt, and returns the last. It may throw why the camera is not there.
  virtual GstElement* add_elements(const Pipe& pipe) = 0;
  /// Those elements in words, without passwords.
  [[nodiscard]] virtual std::string elements_text() const = 0;
  /// Says what an error means for this kind of camera, and what to do.
  virtual std::string explain(const PipeError& error) {
    return error.detail.empty() ? error.message : fmt::format("{} ({})", error.message, error.detail);
  }

  [[nodiscard]] virtual bool is_live() const { return true; }
  /// Whether the end of the stream is the camera's end, and not an outage.
  [[nodiscard]] virtual bool can_end() const { return false; }
  /// How long its elements hold packets back.
  [[nodiscard]] virtual Nanos latency() const { return 0; }
  [[nodiscard]] virtual Nanos longest_retry_delay() const { return 3 * kSecond / 2; }
  [[nodiscard]] virtual Nanos stop_timeout() const { return kSecond / 2; }
};

enum class RtspTransport { tcp, udp };

/// RTSP, and MJPEG over HTTP.
std::unique_ptr<CameraInput> make_network_input(const std::string& uri, RtspTransport transport,
                                                int latency_ms);
/// A size or rate of 0 asks nothing.
std::unique_ptr<CameraInput> make_v4l2_input(const fs::path& device, Size size, double fps);
/// The user's own elements, in launch syntax. They are made once to check them, but not started. `live`
/// overrides what they show.
std::unique_ptr<CameraInput> make_fragment_input(const std::string& fragment, std::optional<bool> live);
/// `chain` is from `csi_chain`.
std::unique_ptr<CameraInput> make_csi_input(const std::string& chain);

}  // namespace camlane::media
