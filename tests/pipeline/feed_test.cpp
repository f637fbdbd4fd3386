#include "tests/pipeline/fakes.hpp"
#include "tests/pipeline/simulated_device.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

/// Feeds on the simulated device, with no pipeline around them.
class Feeds : public ::testing::Test {
 protected:
  void set_up(const std::string& yaml) {
    log::configure({log::Level::off});
    config = parse_config(yaml, "test.yaml", fake_catalog());
    const Graph graph(config);
    for (const FeedLayout& layout : graph.feeds()) {
      if (layout.kind == FeedKind::camera) {
        feeds.push_back(
            std::make_unique<Feed>(layout, fakes.make_source(config.cameras[layout.id], run), context));
      } else {
        feeds.push_back(std::make_unique<Feed>(layout, feeds, context));
      }
    }
    for (int number = 0; number < std::ssize(config.outputs); ++number) {
      for (const Point point : graph.points_of(config.outputs[number]))
        feeds[point.feed]->add_output(number, point.node);
    }
    for (const auto& feed : feeds) feed->probe();
    for (const auto& feed : feeds) feed->plan();
    for (const auto& feed : feeds) {
      feed->allocate();
      feed->prepare({});
    }
  }

  void TearDown() override {
    for (const auto& feed : feeds) feed->stop();
    EXPECT_EQ(device.races(), 0);
  }

  CameraReport camera(FeedId id) { return meters.read(Window::run).cameras.at(id); }

  bool gives_more_frames(FeedId id) {
    const std::int64_t before = camera(id).frames_out;
    return eventually([&] { return camera(id).frames_out > before + 10; });
  }

  void expect_unbroken(const std::string& output, FeedId id, int plus) {
    EXPECT_EQ(fakes.seen[output], counting(static_cast<int>(camera(id).frames_received), plus)) << output;
  }

  static constexpr Script kEndless = {.frames = 1'000'000'000, .work = kMillisecond};

  Fakes fakes;
  Config config;
  SimulatedDevice device{1};

  Meters meters{now(), {}};
  Streams streams{device, false};
  SharedPools pools;
  RunContext run = {config, device, std::make_shared<FileClaims>(), 0, false, {}};
  FeedContext context = {run, fakes, streams, pools, meters};
  std::vector<std::unique_ptr<Feed>> feeds;
};

TEST_F(Feeds, EachStartsAndStopsAlone) {
  fakes.scripts = {{"a", kEndless}, {"b", kEndless}};
  set_up("{cameras: [a, b], stages: [{type: plus, plus: 7}], outputs: [slow]}");
  feeds[0]->start(now());
  ASSERT_TRUE(gives_more_frames(0));
  EXPECT_EQ(camera(1).frames_received, 0);

  feeds[1]->start(now());
  ASSERT_TRUE(gives_more_frames(1));
  feeds[0]->stop();
  EXPECT_EQ(camera(0).state, CameraState::ended);
  EXPECT_TRUE(gives_more_frames(1));
  expect_unbroken("output/cam0", 0, 7);

  feeds[1]->stop();
  expect_unbroken("output/cam1", 1, 7);
}

TEST_F(Feeds, OneEndsWithoutWaitingForItsSourceToBeFreed) {
  Flag has_begun;
  Flag may_end;
  fakes.scripts = {{"a", {.release_has_begun = &has_begun, .release_may_end = &may_end}}};
  set_up("{cameras: [a], stages: [{type: plus, plus: 7}], outputs: [slow]}");
  feeds[0]->start(now());
  EXPECT_TRUE(eventually([&] { return camera(0).state == CameraState::ended; }));
  may_end.raise();
  feeds[0]->wait();
  EXPECT_TRUE(has_begun.raised());
  EXPECT_EQ(fakes.seen["output/cam0"], counting(40, 7));
}

TEST_F(Feeds, AJoinStopsAloneAndItsMembersGoOn) {
  fakes.scripts = {{"a", kEndless}, {"b", kEndless}};
  set_up("{cameras: [a, b], stages: [join], outputs: [slow, {uri: fast, from: decode}]}");
  for (const auto& feed : feeds) feed->start(now());
  ASSERT_TRUE(gives_more_frames(0) && gives_more_frames(1));
  feeds[2]->stop();
  EXPECT_FALSE(fakes.seen["output/join"].empty());
  EXPECT_TRUE(gives_more_frames(0) && gives_more_frames(1));
  feeds[0]->stop();
  expect_unbroken("output-2/cam0", 0, 0);
}

TEST_F(Feeds, AFrameThatVanishesShowsInTheCountsOfALostCamera) {
  log::configure({log::Level::off});
  const Script script = {.frames = 9, .fps = 1000, .live = true, .goes_silent_at = 3};
  Camera lost({0, "lost"}, std::make_unique<ScriptedSource>(script), device, meters);
  lost.prepare(2, {}, [] {});
  std::thread source([&] { lost.run(now()); });
  EXPECT_TRUE(eventually([&] { return camera(0).state == CameraState::lost; }));
  EXPECT_EQ(camera(0).frames_received, 3);
  EXPECT_EQ(camera(0).in_flight, 3);

  // The test is the lane. It counts one frame out, and forgets the next.
  InputFrames taken(1);
  lost.next(taken, true);
  lost.count_out(std::move(taken.token), taken.info, now());
  lost.next(taken, true);
  EXPECT_TRUE(accounts_for_every_frame(camera(0)));
  taken = InputFrames(1);
  EXPECT_FALSE(accounts_for_every_frame(camera(0)));
  EXPECT_EQ(camera(0).frames_in, 1);
  EXPECT_EQ(camera(0).in_flight, 1);
  lost.request_stop();
  source.join();
}

TEST_F(Feeds, PlanningForAnotherSizeLeavesTheRunAsItIs) {
  fakes.scripts["a"] = kEndless;
  set_up("{cameras: [a], stages: [{type: plus, plus: 7}], outputs: [fast]}");
  feeds[0]->start(now());
  const std::size_t bytes = feeds[0]->lane().bytes_in(Memory::device);
  for (int width = 20; width < 23; ++width) {
    ASSERT_TRUE(gives_more_frames(0));
    const Plan plan =
        feeds[0]->lane().plan_for({{FrameFormat{{PixelFormat::gray, width, 99}}, Memory::pinned}});
    EXPECT_EQ(plan.values[plan.taps[0]].format->image.width, width);
  }
  ASSERT_TRUE(gives_more_frames(0));
  feeds[0]->stop();
  EXPECT_EQ(feeds[0]->lane().bytes_in(Memory::device), bytes);
  expect_unbroken("output/cam0", 0, 7);
}

}  // namespace

}  // namespace camlane::tests
