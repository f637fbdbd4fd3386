#pragma once

#include "media/cameras/capture.hpp"
#include "media/gst/pipe_error.hpp"
#include "media/network/network_camera.hpp"

namespace camlane::media {

/// A live camera that no further attempt of this process can bring back.
struct CameraGone : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// How a kind of camera is opened, and what is known of its ways. One thread uses it.
class CameraInput {
 public:
  virtual ~CameraInput() = default;

  /// Comes before each attempt at a live camera, when the last has let go. It may throw why the camera is not
  /// there.
  virtual void investigate(const Flag& /*stop*/) {}
  /// Starts one attempt. It may throw why the camera is not there.
  virtual std::unique_ptr<Capture> start(std::shared_ptr<CameraStream> stream) = 0;
  /// The source in words, without passwords.
  [[nodiscard]] virtual std::string description() const = 0;
  /// Says what an error means for this kind of camera, and what to do.
  virtual std::string explain(const PipeError& error) = 0;
  /// The same for a live stream that ends with no error.
  virtual std::string explain_end() { return "the stream ended"; }

  [[nodiscard]] virtual bool is_live() const { return true; }
  /// Whether the end of the stream is the camera's end, and not an outage.
  [[nodiscard]] virtual bool can_end() const { return false; }
  /// Whether a run that ends while the camera is lost has still succeeded.
  [[nodiscard]] virtual bool may_stay_away() const { return true; }
  /// Whether it can take seconds to close, which the end of its feed should not wait for.
  [[nodiscard]] virtual bool closes_slowly() const { return false; }
  /// The matrix of its frames, where that is known before any has come.
  [[nodiscard]] virtual std::optional<kernels::Matrix> known_matrix() const { return {}; }
  /// The least that it is given to send its first data.
  [[nodiscard]] virtual Nanos start_timeout() const { return 3 * kSecond; }
  [[nodiscard]] virtual Nanos longest_retry_delay() const { return 3 * kSecond / 2; }
};

/// RTSP and HTTP.
std::unique_ptr<CameraInput> make_network_input(NetworkSettings settings);
/// A size or rate of 0 asks nothing.
std::unique_ptr<CameraInput> make_v4l2_input(const fs::path& device, Size size, double fps);
/// The user's own elements, in launch syntax. They are made once to check them, but not started. `live`
/// overrides what they show.
std::unique_ptr<CameraInput> make_fragment_input(const std::string& fragment, std::optional<bool> live);
/// `chain` is from `csi_chain`.
std::unique_ptr<CameraInput> make_csi_input(const std::string& chain, int sensor);

}  // namespace camlane::media
