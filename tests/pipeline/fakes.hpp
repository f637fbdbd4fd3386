#pragma once

#include <thread>

#include "pipeline/base/errors.hpp"
#include "pipeline/pipeline.hpp"

namespace camlane::tests {

using namespace pipeline;  // NOLINT(google-build-using-namespace)

inline void sleep_for(Nanos time) { std::this_thread::sleep_for(std::chrono::nanoseconds(time)); }

/// Every picture here is grey and of one level, so a result is one number.
inline void paint(const ImageView& view, int level) {
  for (int y = 0; y < view.height(); ++y)
    std::fill_n(view.plane().row(y), view.width(), static_cast<std::uint8_t>(level));
}

/// -1 for a picture that is not of one level.
inline int level_of(const ImageView& view) {
  const int level = view.plane().data[0];
  for (int y = 0; y < view.height(); ++y) {
    if (std::count(view.plane().row(y), view.plane().row(y) + view.width(), level) != view.width()) return -1;
  }
  return level;
}

struct Script {
  int frames = 40;
  double fps = 30;
  bool live = false;
  /// How long a live camera waits for room before a frame is dropped. It then sends no burst either.
  Nanos patience = 0;
  Nanos work = 0;
  int fails_at = -1;
  int grows_at = -1;
  int goes_silent_at = -1;
  /// `release` raises the first, and waits for the second.
  Flag* release_has_begun = nullptr;
  const Flag* release_may_end = nullptr;
};

/// A frame's level is its number.
class ScriptedSource final : public Source {
 public:
  explicit ScriptedSource(Script script, bool starts_late = false)
      : script_(script), starts_late_(starts_late) {}
  [[nodiscard]] bool is_live() const override { return script_.live; }
  SourceInfo probe(const Flag& /*stop*/) override {
    return {.format = format_, .uses_pool = true, .fps = script_.fps};
  }

  void run(SourcePort& port) override {
    const Nanos first_time = script_.live && starts_late_ ? now() - port.epoch() : 0;
    for (int number = 0; number < script_.frames; ++number) {
      const Nanos time = first_time + from_seconds(number / script_.fps);
      if (number == script_.fails_at) fail("the cable was cut");
      if (number == script_.grows_at) format_ = format_.with_size({24, 10});
      if (number == script_.goes_silent_at) {
        port.report_lost("silence");
        return port.stop().wait();
      }
      if (script_.live && port.stop().wait_until(port.epoch() + time)) return;
      if (script_.patience > 0) port.wait_for_room(script_.patience);
      sleep_for(script_.work);
      Frame frame = port.acquire(format_);
      paint(frame.view, number);
      frame.info = {number, time, script_.fps};
      if (!port.push(std::move(frame), script_.work)) return;
      if (script_.patience > 0) port.stop().wait_for(from_seconds(0.8 / script_.fps));
    }
  }

  void release() noexcept override {
    if (script_.release_has_begun == nullptr) return;
    script_.release_has_begun->raise();
    script_.release_may_end->wait();
  }

 private:
  Script script_;
  bool starts_late_;
  FrameFormat format_ = {{PixelFormat::gray, 16, 8}};
};

struct Seen {
  std::int64_t number;
  int level;
  int width;
  bool operator==(const Seen&) const = default;
};

/// It holds at every moment, unless a frame has vanished or was counted twice.
inline bool accounts_for_every_frame(const CameraReport& camera) {
  return camera.frames_received == camera.frames_out + total_of(camera.dropped) + camera.in_flight;
}

/// What an output sees of a whole script.
inline std::vector<Seen> counting(int frames, int plus) {
  std::vector<Seen> seen(frames);
  for (int number = 0; number < frames; ++number) seen[number] = {number, (number + plus) % 256, 16};
  return seen;
}

/// Its URI is `fast`, `slow` or `stuck`.
class NotingSink final : public Sink {
 public:
  NotingSink(std::string pace, std::vector<Seen>& seen) : pace_(std::move(pace)), seen_(seen) {}
  [[nodiscard]] FrameRequirements requirements() const override { return {.pixels = {}}; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    if (pace_ == "slow") sleep_for(3 * kMillisecond);
    while (pace_ == "stuck" && !deadline.has_started()) sleep_for(kMillisecond);
    seen_.push_back({frame.info.number, level_of(frame.view), frame.view.width()});
  }

 private:
  std::string pace_;
  std::vector<Seen>& seen_;
};

struct SumParams {
  int plus = 0;
  int work_ms = 0;
  double sigma_color = 1;
  bool flag = false;
  fs::path file;
};

/// Adds its inputs' levels and `plus`. It is the planner's converter too.
class Sum final : public Stage {
 public:
  explicit Sum(const StageSetup& setup) : Sum(setup.params.get<SumParams>()) {}
  explicit Sum(const SumParams& params) : plus_(params.plus), work_(params.work_ms * kMillisecond) {}

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    return **std::find_if(inputs.begin(), inputs.end(), [](const auto& input) { return input.has_value(); });
  }

  void prepare(InputFormats inputs, Device& /*device*/) override { prepared_for_ = inputs[0]; }

  void enqueue(const Work& work) override {
    if (!work.input().empty() && work.input().format != prepared_for_.value().image)
      fail("it was prepared for another format");
    sleep_for(work_);
    int level = plus_;
    for (const ImageView& input : work.inputs) level += input.empty() ? 0 : level_of(input);
    paint(work.output, level);
  }

 private:
  int plus_ = 0;
  Nanos work_ = 0;
  std::optional<FrameFormat> prepared_for_;
};

struct FakeKeys {
  int width = 0;
  std::string secret;
};

inline Catalog fake_catalog() {
  const ParamTable params = {param::number("plus", &SumParams::plus, 0, 255, "Added."),
                             param::number("work_ms", &SumParams::work_ms, 0, 1000, "Slept."),
                             param::number("sigma_color", &SumParams::sigma_color, 0, 10, "Unused."),
                             param::flag("flag", &SumParams::flag, "Unused."),
                             param::path("file", &SumParams::file, "Unused.")};
  Catalog catalog = core_catalog("A script's name.", "A pace.");
  catalog.cameras.push_back(param::number("width", &FakeKeys::width, 1, kernels::kMaxImageSide, "Unused."));
  catalog.stages = {
      {.type = "plus", .summary = "", .params = params, .make = make_stage<Sum>},
      {.type = "join", .summary = "", .params = params, .make = make_stage<Sum>, .joins = true}};
  const ParamTable secret = {param::text("token", &FakeKeys::secret, "Unused.")};
  catalog.sections.push_back(
      {param::section("web", "").replayed_as(InReplay::only_from_command_line), secret});
  catalog.sections.push_back({param::section("record", "").replayed_as(InReplay::ignored), secret});
  return catalog;
}

class Fakes final : public Factory {
 public:
  std::map<std::string, Script> scripts;
  /// By "output/feed".
  std::map<std::string, std::vector<Seen>> seen;
  int sources_made = 0;
  int sinks_made = 0;

  std::unique_ptr<Source> make_source(const CameraConfig& camera, const RunContext& context) override {
    ++sources_made;
    return std::make_unique<ScriptedSource>(scripts[camera.uri], context.is_change);
  }
  std::unique_ptr<Sink> make_sink(const OutputConfig& output, const std::string& feed, bool /*live*/,
                                  const RunContext& /*context*/) override {
    ++sinks_made;
    return std::make_unique<NotingSink>(output.uri, seen[output.name + "/" + feed]);
  }
  Converter make_converter(StepKind /*kind*/, const FrameFormat& /*source*/) override {
    return {"sum", std::make_unique<Sum>(SumParams())};
  }
};

}  // namespace camlane::tests
