// A Jetson's Bayer sensors, through Argus.

#include <bit>

#include "media/cameras/argus_trial.hpp"
#include "media/cameras/camera_input.hpp"
#include "media/cameras/gst_capture.hpp"

namespace camlane::media {
namespace {

std::string with_argus_advice(const std::string& symptom) {
  return fmt::format("{}; check the sensor's cable, and if it stays away, {}", symptom, kRestartArgus);
}

class CsiInput final : public CameraInput {
 public:
  CsiInput(std::string chain, int sensor) : chain_(std::move(chain)), sensor_(sensor) {}

 private:
  std::unique_ptr<Capture> start(std::shared_ptr<CameraStream> stream) override {
    stream_ = stream;
    const auto add_source = [this](const Pipe& pipe) { return pipe.append(chain_of(parse_chain(chain_))); };
    return std::make_unique<GstCapture>(std::move(stream), add_source, kArgusCapture);
  }

  /// Throws the cause of a failed start, unless another process can have the sensor.
  void investigate(const Flag& stop) override {
    if (!std::exchange(needs_trial_, false)) return;
    // Once may be chance: its last user may just have let go.
    constexpr int kTrialsThatProveIt = 2;
    if (passed_trials_ == kTrialsThatProveIt) {
      throw CameraGone(
          "the sensor works, but nvargus-daemon has started or restarted since camlane did, and "
          "nvarguscamerasrc connects to it only once; start camlane again");
    }
    const std::optional<std::string> found = try_argus(chain_, sensor_, stop);
    // A trial that was cut short knows less than the one before it.
    if (!cause_ || !stop.raised()) cause_ = found;
    passed_trials_ = cause_ ? 0 : passed_trials_ + 1;
    if (cause_) fail("{}", *cause_);
  }

  std::string explain(const PipeError& error) override {
    if (error.is_from_gstreamer() && error.domain == g_quark_try_string("NvArgusCameraSrc")) {
      forget_failures();
      return explain_argus_status(error.message);
    }
    if (!has_given_frames()) return note_failed_start(error.text());
    forget_failures();
    return error.is_from_gstreamer() ? error.text() : with_argus_advice(error.message);
  }

  std::string explain_end() override {
    if (!has_given_frames()) return note_failed_start("Argus does not start it");
    forget_failures();
    return with_argus_advice(
        "Argus has ended the stream, as it does when the sensor or the daemon goes quiet");
  }

  [[nodiscard]] bool has_given_frames() const {
    const std::shared_ptr<const CameraStream> stream = stream_.lock();
    return stream && stream->info().arrivals > 0;
  }

  std::string note_failed_start(const std::string& symptom) {
    // A trial starts a process, so they grow rare while the cause stays.
    constexpr unsigned kMostBetweenTrials = 16;
    ++failed_starts_;
    needs_trial_ = !cause_ || std::has_single_bit(failed_starts_) || failed_starts_ % kMostBetweenTrials == 0;
    return cause_.value_or(symptom);
  }

  void forget_failures() {
    failed_starts_ = 0;
    passed_trials_ = 0;
    cause_.reset();
  }

  [[nodiscard]] std::string description() const override { return chain_; }
  [[nodiscard]] bool may_stay_away() const override { return false; }
  [[nodiscard]] bool closes_slowly() const override { return true; }
  [[nodiscard]] std::optional<kernels::Matrix> known_matrix() const override {
    return kArgusCapture.untagged_matrix;
  }
  [[nodiscard]] Nanos start_timeout() const override { return kArgusStartTimeout; }
  /// Argus prints at every attempt.
  [[nodiscard]] Nanos longest_retry_delay() const override { return 4 * kSecond; }

  std::string chain_;
  int sensor_;
  std::weak_ptr<const CameraStream> stream_;
  bool needs_trial_ = false;
  // Since the camera last started.
  unsigned failed_starts_ = 0;
  int passed_trials_ = 0;
  std::optional<std::string> cause_;
};

}  // namespace

std::unique_ptr<CameraInput> make_csi_input(const std::string& chain, int sensor) {
  return std::make_unique<CsiInput>(chain, sensor);
}

}  // namespace camlane::media
