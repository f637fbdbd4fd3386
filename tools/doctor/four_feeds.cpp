#include "tools/cli/camera_trial.hpp"
#include "tools/cli/signals.hpp"
#include "tools/doctor/parts.hpp"

namespace camlane::tools {
namespace {

constexpr int kFeeds = 4;

constexpr const char* kClipConfig = R"(
cameras: [{uri: "test://", width: 1920, height: 1080, fps: 30, format: nv12, live: false}]
outputs: [{uri: feed.mkv, encoder: software}]
)";

constexpr const char* kFeedsConfig = R"(
cameras:
  - {name: a, uri: feed.mkv, loop: true}
  - {name: b, uri: feed.mkv, loop: true}
  - {name: c, uri: feed.mkv, loop: true}
  - {name: d, uri: feed.mkv, loop: true}
stages: [{type: rgba}, {type: bilateral, diameter: 9}]
outputs: [{uri: "null"}]
)";

void make_feed_clip(const std::shared_ptr<Device>& device, const fs::path& scratch) {
  if (fs::exists(scratch / "feed.mkv")) return;
  const Config config = parse_config(kClipConfig, scratch / "clip.yaml", full_catalog());
  if (const std::string error = try_camera(config, device, {.frames = 30}).error; !error.empty())
    fail("cannot make a clip: {}", error);
}

/// Reports on the measured time alone.
Report run_feeds(const Config& config, const std::shared_ptr<Device>& device, bool paced) {
  constexpr Nanos kWarmUp = kSecond;
  constexpr Nanos kMeasured = 2 * kSecond;
  stages::BuiltInFactory factory;
  Pipeline pipeline(config, device, factory, {.realtime = paced, .log_tables = false});
  const StopOnSignal stop(pipeline);
  pipeline.plan();
  pipeline.start();
  pipeline.wait_for(kWarmUp);
  pipeline.read(Window::recent);
  pipeline.wait_for(kMeasured);
  Report measured = pipeline.read(Window::recent);
  pipeline.stop();
  const Report whole = pipeline.report();
  if (!whole.errors.empty()) fail("{}", whole.errors.front());
  for (const CameraReport& camera : whole.cameras) {
    if (camera.frames_out == 0 || camera.frames_out != camera.frames_in)
      fail("{} of a feed's {} frames came out", camera.frames_out, camera.frames_in);
  }
  return measured;
}

}  // namespace

Finding measure_four_feeds(const std::shared_ptr<Device>& device, Transfers transfers,
                           const fs::path& scratch) {
  Json figures;
  Finding finding =
      media::attempt(transfers == Transfers::nvmm ? "four 1080p feeds, imported" : "four 1080p feeds", [&] {
        make_feed_clip(device, scratch);
        Config config = parse_config(kFeedsConfig, scratch / "feeds.yaml", full_catalog());
        config.transfers = transfers;
        // The windows are read here, and not at the log's interval.
        config.sections.edit<log::Settings>().table_interval_s = kSecondsInDay;
        const Report flat_out = run_feeds(config, device, false);
        const Report paced = run_feeds(config, device, true);
        const double cpu_cores = paced.cpu_cores();
        double latency_ms = 0;
        for (const CameraReport& camera : paced.cameras)
          latency_ms = std::max(latency_ms, camera.latency_ms.p99);
        const std::string& decoder = flat_out.cameras.front().decoder;
        figures = {{"backend", flat_out.backend}, {"decoder", decoder},           {"fps", flat_out.fps},
                   {"paced_fps", paced.fps},      {"latency_p99_ms", latency_ms}, {"cpu_cores", cpu_cores}};
        return fmt::format(
            "{:.0f} frames a second in all, through {}{}; when paced, {:.1f} ms p99 from decoder to host, "
            "and {:.2f} CPU cores",
            flat_out.fps, decoder, flat_out.fps < kFeeds * kDefaultFps ? ", too few for 30 each" : "",
            latency_ms, cpu_cores);
      });
  finding.figures = figures;
  return finding;
}

}  // namespace camlane::tools
