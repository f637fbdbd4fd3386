#include "stages/recording/recorder.hpp"
#include "stages/sources/source_wrapper.hpp"
#include "stages/sources/sources.hpp"

namespace camlane::stages {
namespace {

/// Holds each of a file's frames back until its time has come.
class PacedSource final : public SourceWrapper {
 public:
  PacedSource(std::unique_ptr<Source> file, const SourceSetup& setup)
      : SourceWrapper(std::move(file)),
        camera_(setup.camera.name),
        recorder_(setup.recorder),
        starts_late_(setup.context.is_change) {}

  [[nodiscard]] bool is_live() const override { return true; }
  [[nodiscard]] bool has_outages() const override { return true; }

  void run(SourcePort& port) override {
    // One that a reload adds begins then, and does not catch up from the run's start.
    if (starts_late_) delay_ = now() - port.epoch();
    if (recorder_) recorder_->delay_packets(delay_);
    SourceWrapper::run(port);
  }

 private:
  bool push(Frame frame, Nanos work) override {
    FrameInfo& info = frame.info;
    info.time += delay_;
    const Nanos due = epoch() + info.time;
    if (stop().wait_until(due)) return false;
    if (now() - due > kSecond && !std::exchange(has_warned_, true))
      log::warn("camera \"{}\" has fallen a second behind: its frames come, or are decoded, too slowly",
                camera_);
    info.captured = due;
    info.arrived = 0;
    // Like a camera's, it is taken now.
    info.recorded_utc = 0;
    return SourceWrapper::push(std::move(frame), work);
  }

  std::string camera_;
  std::shared_ptr<CameraRecorder> recorder_;
  bool starts_late_;
  Nanos delay_ = 0;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<Source> make_paced_source(std::unique_ptr<Source> file, const SourceSetup& setup) {
  return std::make_unique<PacedSource>(std::move(file), setup);
}

}  // namespace camlane::stages
