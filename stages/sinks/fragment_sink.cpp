// Outputs that are GStreamer elements: gst: as the user gives them, and display.

#include "media/outputs/display.hpp"
#include "media/outputs/fragment_writer.hpp"
#include "media/uri.hpp"
#include "stages/sinks/outage_card.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {
namespace {

class FragmentSink final : public Sink {
 public:
  explicit FragmentSink(const SinkSetup& setup)
      : fragment_(after_scheme(setup.output.uri)), writer_(fragment_, setup.feed) {
    if (fragment_.empty()) refuse("gst: needs GStreamer elements after it");
    for (const fs::path& path : writer_.files()) setup.files.claim_replaceable(path);
  }

  [[nodiscard]] FrameRequirements requirements() const override { return {.keeps_size = true}; }
  [[nodiscard]] std::string chain() const override { return "videoconvert ! " + fragment_; }
  void write(const Frame& frame, const StopDeadline& deadline) override { writer_.write(frame, deadline); }
  void finish(const StopDeadline& deadline) override { writer_.finish(deadline); }

 private:
  std::string fragment_;
  FragmentWriter writer_;
};

class DisplaySink final : public Sink {
 public:
  explicit DisplaySink(const SinkSetup& setup) : feed_(setup.feed) {}

  void open() override {
    fragment_ = display_fragment();
    writer_ = std::make_unique<FragmentWriter>(fragment_, feed_);
  }

  [[nodiscard]] FrameRequirements requirements() const override { return {.keeps_size = true}; }
  [[nodiscard]] std::string chain() const override { return "videoconvert ! " + fragment_; }
  [[nodiscard]] bool shows_outages() const override { return true; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    card_.remember(frame);
    writer_->write(frame, deadline);
  }

  void show_outage(const StopDeadline& deadline) override {
    if (const std::optional<Frame> card = card_.next()) writer_->write(*card, deadline);
  }

  void finish(const StopDeadline& deadline) override { writer_->finish(deadline); }

 private:
  std::string feed_;
  std::string fragment_;
  std::unique_ptr<FragmentWriter> writer_;
  OutageCard card_;
};

}  // namespace

std::unique_ptr<Sink> make_fragment_sink(const SinkSetup& setup) {
  return std::make_unique<FragmentSink>(setup);
}
std::unique_ptr<Sink> make_display_sink(const SinkSetup& setup) {
  return std::make_unique<DisplaySink>(setup);
}

}  // namespace camlane::stages
