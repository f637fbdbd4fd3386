#include "tests/pipeline/fakes.hpp"
#include "tests/pipeline/simulated_device.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

/// Single feeds of a run on the simulated device.
class Feeds : public ::testing::Test {
 protected:
  void start(const std::string& yaml) {
    log::configure({log::Level::off});
    pipeline.emplace(parse_config(yaml, "test.yaml", fake_catalog()), device, fakes);
    pipeline->plan();
    pipeline->start();
  }

  void TearDown() override {
    pipeline.reset();
    EXPECT_EQ(device->races(), 0);
  }

  const Feed& feed(FeedIndex index) { return *pipeline->topology()->feeds()[index]; }
  CameraReport camera(FeedIndex index) { return pipeline->report().cameras.at(index); }

  void stop(FeedIndex index) {
    feed(index).request_stop();
    feed(index).wait();
  }

  bool gives_more_frames(FeedIndex id) {
    const std::int64_t before = camera(id).frames_out;
    return eventually([&] { return camera(id).frames_out > before + 10; });
  }

  void expect_unbroken(const std::string& output, FeedIndex id, int plus) {
    EXPECT_EQ(fakes.seen[output], counting(static_cast<int>(camera(id).frames_received), plus)) << output;
  }

  static constexpr Script kEndless = {.frames = 1'000'000'000, .work = kMillisecond};

  Fakes fakes;
  std::shared_ptr<SimulatedDevice> device = std::make_shared<SimulatedDevice>(1);
  std::optional<Pipeline> pipeline;
};

TEST_F(Feeds, EachStopsAlone) {
  fakes.scripts = {{"a", kEndless}, {"b", kEndless}};
  start("{cameras: [a, b], stages: [{type: plus, plus: 7}], outputs: [slow]}");
  ASSERT_TRUE(gives_more_frames(0));
  stop(0);
  EXPECT_EQ(camera(0).state, CameraState::ended);
  EXPECT_TRUE(gives_more_frames(1));
  expect_unbroken("output/cam0", 0, 7);

  stop(1);
  expect_unbroken("output/cam1", 1, 7);
}

TEST_F(Feeds, OneEndsWithoutWaitingForItsSourceToBeFreed) {
  Flag has_begun;
  Flag may_end;
  fakes.scripts = {{"a", {.release_has_begun = &has_begun, .release_may_end = &may_end}}};
  start("{cameras: [a], stages: [{type: plus, plus: 7}], outputs: [slow]}");
  EXPECT_TRUE(eventually([&] { return camera(0).state == CameraState::ended; }));
  may_end.raise();
  feed(0).wait();
  EXPECT_TRUE(has_begun.raised());
  EXPECT_EQ(fakes.seen["output/cam0"], counting(40, 7));
}

TEST_F(Feeds, AFrameThatVanishesShowsInTheCountsOfALostCamera) {
  log::configure({log::Level::off});
  const Script script = {.frames = 9, .fps = 1000, .live = true, .goes_silent_at = 3};
  RunResources run(device, fakes, {}, StreamMode::per_stage);
  const Config config;
  const RunContext context = {config, *device, run.files, 0, false, run.meters};
  FeedIdentity identity;
  Camera lost({0, "lost"}, std::make_unique<ScriptedSource>(script), identity,
              {context, fakes, run.streams, run.pools, *run.meters, run.changing});
  run.meters->show({.cameras = {"lost"}});
  const auto camera = [&](int index) { return run.meters->read(Window::run).cameras.at(index); };
  const std::atomic<bool> leaves = false;
  lost.prepare(2, {});
  const StartGate gate;
  lost.start({gate.state(), run.bell, *run.meters, now()}, {});
  gate.open();
  EXPECT_TRUE(eventually([&] { return camera(0).state == CameraState::lost; }));
  EXPECT_EQ(camera(0).frames_received, 3);
  EXPECT_EQ(camera(0).in_flight, 3);

  // The test is the lane. It counts one frame out, and forgets the next.
  InputFrames taken(1);
  lost.next(taken, true, leaves);
  lost.count_out(std::move(taken.token), taken.info, now());
  lost.next(taken, true, leaves);
  EXPECT_TRUE(accounts_for_every_frame(camera(0)));
  taken = InputFrames(1);
  EXPECT_FALSE(accounts_for_every_frame(camera(0)));
  EXPECT_EQ(camera(0).frames_in, 1);
  EXPECT_EQ(camera(0).in_flight, 1);
  lost.request_stop();
}

}  // namespace

}  // namespace camlane::tests
