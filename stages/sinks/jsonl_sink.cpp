#include "pipeline/base/json.hpp"
#include "stages/sinks/line_file.hpp"

namespace camlane::stages {
namespace {

double to_hundredths(double pixels) { return std::round(100 * pixels); }

// Numbers are written by fmt, since the JSON library now and then gives 17 digits where 4 would do.
std::string box_as_json(const pipeline::Box& box) {
  // The edges are rounded, and not the size, so that a box stays inside its picture.
  const double left = to_hundredths(box.x);
  const double top = to_hundredths(box.y);
  const double right = to_hundredths(box.x + box.width);
  const double bottom = to_hundredths(box.y + box.height);
  return fmt::format(R"({{"x":{},"y":{},"width":{},"height":{},"label":{},"score":{:.6g}}})", left / 100,
                     top / 100, (right - left) / 100, (bottom - top) / 100, to_text(box.label), box.score);
}

class JsonlSink final : public Sink {
 public:
  explicit JsonlSink(const SinkSetup& setup)
      : camera_(to_text(setup.feed)),
        live_(setup.live),
        every_(setup.output.params.get<EveryParams>().every),
        file_(LineFile::share(setup)) {}

  ~JsonlSink() override {
    if (!is_finished_) file_->withdraw();
  }
  JsonlSink(const JsonlSink&) = delete;
  JsonlSink& operator=(const JsonlSink&) = delete;

  [[nodiscard]] FrameRequirements requirements() const override {
    return {.pixels = {}, .on_host = false, .needs_pixels = false};
  }

  [[nodiscard]] int every() const override { return every_; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    file_->write(line_of(frame), frame.info, deadline);
  }
  std::string find_loss() override { return file_->find_loss(); }
  void finish(const StopDeadline& /*deadline*/) override {
    is_finished_ = true;
    file_->finish();
  }

 private:
  [[nodiscard]] std::string line_of(const Frame& frame) const {
    const FrameInfo& info = frame.info;
    const double time_s = std::round(1e6 * to_seconds(info.time)) / 1e6;
    const std::string utc = live_ || info.recorded_utc != 0 ? to_text(iso_utc(info.utc())) : "null";
    std::vector<std::string> boxes;
    if (frame.detections) {
      for (const pipeline::Box& box : frame.detections->boxes) boxes.push_back(box_as_json(box));
    }
    const bool is_held = frame.detections && frame.detections->is_held;
    return fmt::format(R"({{"camera":{},"frame":{},"time_s":{},"utc":{},"boxes":[{}]{}}})", camera_,
                       info.number, time_s, utc, join(boxes, ","), is_held ? R"(,"held":true)" : "") +
           '\n';
  }

  /// As JSON.
  std::string camera_;
  bool live_;
  int every_;
  std::shared_ptr<LineFile> file_;
  bool is_finished_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_jsonl_sink(const SinkSetup& setup) { return std::make_unique<JsonlSink>(setup); }

}  // namespace camlane::stages
