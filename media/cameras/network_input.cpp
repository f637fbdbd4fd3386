#include "media/background_job.hpp"
#include "media/cameras/camera_input.hpp"
#include "media/cameras/camera_stream.hpp"
#include "media/cameras/network_capture.hpp"
#include "media/gst/library.hpp"
#include "pipeline/base/thread.hpp"

namespace camlane::media {
namespace {

class NetworkCapture final : public Capture {
 public:
  NetworkCapture(const std::shared_ptr<NetworkCamera>& camera, const std::shared_ptr<CameraStream>& stream)
      // Only the search for a host's name cannot be stopped.
      : job_(kSecond, [camera, stream](const Flag& stop) {
          try {
            // OpenSSL writes with no flag against SIGPIPE.
            block_write_signals();
            if (camera->settings.address.scheme.starts_with("rtsp")) {
              capture_rtsp(*camera, stream, stop);
            } else {
              capture_http(*camera, stream, stop);
            }
            stream->end({});
          } catch (const std::exception& error) {
            stream->end(PipeError{error.what()});
          }
        }) {}

  [[nodiscard]] std::shared_ptr<const Flag> ended() const override { return job_.ended(); }

 private:
  BackgroundJob job_;
};

class NetworkInput final : public CameraInput {
 public:
  explicit NetworkInput(NetworkSettings settings)
      : camera_(std::make_shared<NetworkCamera>(std::move(settings))) {
    start_gstreamer();
  }

 private:
  std::unique_ptr<Capture> start(std::shared_ptr<CameraStream> stream) override {
    camera_->has_turned_us_away = false;
    return std::make_unique<NetworkCapture>(camera_, stream);
  }

  [[nodiscard]] std::string description() const override { return camera_->settings.address.scheme; }

  std::string explain(const PipeError& error) override {
    const std::string place = camera_->settings.address.without_credentials();
    if (error.is_from_gstreamer())
      return fmt::format("{} sends something that cannot be read as video: {}", place, error.text());
    return error.message.find(place) != std::string::npos ? error.message : place + ": " + error.message;
  }

  /// Cameras lock an account that fails too often.
  [[nodiscard]] Nanos longest_retry_delay() const override {
    return camera_->has_turned_us_away ? 4 * kSecond : CameraInput::longest_retry_delay();
  }

  std::shared_ptr<NetworkCamera> camera_;
};

}  // namespace

std::unique_ptr<CameraInput> make_network_input(NetworkSettings settings) {
  return std::make_unique<NetworkInput>(std::move(settings));
}

}  // namespace camlane::media
