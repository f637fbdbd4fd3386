// Outputs that are GStreamer elements: gst: as the user gives them, and display.

#include "media/outputs/display.hpp"
#include "media/outputs/fragment_writer.hpp"
#include "media/uri.hpp"
#include "pipeline/files/held_path.hpp"
#include "stages/sinks/outage_card.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {
namespace {

class FragmentSink final : public Sink {
 public:
  explicit FragmentSink(const SinkSetup& setup)
      : fragment_(after_scheme(setup.output.uri)), writer_(fragment_, setup.feed) {
    if (fragment_.empty()) refuse("gst: needs GStreamer elements after it");
    files_ = writer_.locations_of({"filesink"});
    for (const fs::path& path : files_) setup.files.claim_replaceable(path);
    for (const fs::path& path : writer_.locations_of({"filesink", "multifilesink", "splitmuxsink"}))
      setup.files.claim_for_good(path);
  }

  [[nodiscard]] FrameRequirements requirements() const override { return {.keeps_size = true}; }
  [[nodiscard]] std::string chain() const override { return "videoconvert ! " + fragment_; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    if (std::exchange(starts_again_, false)) {
      writer_.finish(deadline);
      for (const fs::path& path : files_) fs::create_directories(fs::absolute(path).parent_path());
      has_written_ = false;
    }
    writer_.write(frame, deadline);
    if (std::exchange(has_written_, true)) return;
    for (const fs::path& path : files_) {
      if (std::error_code error; fs::is_regular_file(path, error)) held_.try_emplace(path, path);
    }
  }

  std::string find_loss() override {
    const auto lost =
        std::find_if(held_.begin(), held_.end(), [](const auto& file) { return !file.second.is_in_place(); });
    if (lost == held_.end()) return "";
    std::string loss = loss_of(lost->first);
    held_.erase(lost);
    // The names are the user's, so a new start would add to any file that is still there.
    starts_again_ = std::none_of(files_.begin(), files_.end(), [](const fs::path& path) {
      std::error_code error;
      return fs::exists(path, error);
    });
    if (starts_again_) held_.clear();
    return loss;
  }

  void finish(const StopDeadline& deadline) override { writer_.finish(deadline); }

 private:
  std::string fragment_;
  FragmentWriter writer_;
  /// Of its filesinks.
  std::vector<fs::path> files_;
  std::map<fs::path, HeldPath> held_;
  bool has_written_ = false;
  bool starts_again_ = false;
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
