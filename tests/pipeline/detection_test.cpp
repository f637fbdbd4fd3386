#include <random>

#include "tests/pipeline/level_finder.hpp"
#include "tests/pipeline/simulated_device.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Notes each frame as "NUMBER:LABEL", with a star if its boxes are held.
class BoxNoter final : public Consumer {
 public:
  [[nodiscard]] FrameRequirements requirements() const override { return {.pixels = {}}; }

  void deliver(std::span<const Frame> frames) override {
    const Detections& found = *frames[0].detections;
    seen.push_back(
        fmt::format("{}:{}{}", frames[0].info.number, found.boxes.at(0).label, found.is_held ? "*" : ""));
  }

  std::vector<std::string> seen;
};

class Detecting : public ::testing::Test {
 protected:
  Catalog catalog() {
    Catalog known = fake_catalog();
    known.stages.push_back(find_stage([this](const std::string& name) {
      return std::make_unique<LevelFinder>(batches[name], std::bind_front(on_batch, name));
    }));
    return known;
  }

  /// `while_running` is called once it has started.
  Report run(const std::string& yaml, unsigned seed = 1,
             const std::function<void(Pipeline&)>& while_running = {}) {
    log::configure({log::Level::off});
    fakes.seen.clear();
    batches.clear();
    boxes.clear();
    const auto device = std::make_shared<SimulatedDevice>(seed);
    Pipeline pipeline(parse_config(yaml, "test.yaml", catalog()), device, fakes);
    pipeline.add_guests([this](const Topology& topology) {
      for (const Point point : topology.graph().results_of("find")) {
        Feed& feed = *topology.feeds()[point.feed];
        if (!feed.layout().detected_by) continue;
        feed.add_guest("boxes", point.node,
                       [&] { return boxes[feed.layout().name] = std::make_shared<BoxNoter>(); });
      }
    });
    pipeline.plan();
    pipeline.start();
    if (while_running) while_running(pipeline);
    EXPECT_TRUE(pipeline.wait_for(60 * kSecond)) << "it hangs";
    EXPECT_EQ(device->races(), 0);
    return pipeline.report();
  }

  static const StageReport& row(const Report& report, const std::string& name) {
    return *std::find_if(report.stages.begin(), report.stages.end(),
                         [&](const StageReport& stage) { return stage.name == name; });
  }

  static std::vector<std::string> own_boxes(const std::string& camera, int frames, int every = 1) {
    std::vector<std::string> seen(frames);
    for (int number = 0; number < frames; ++number)
      seen[number] =
          fmt::format("{}:{}{}{}", number, camera, number / every * every, number % every != 0 ? "*" : "");
    return seen;
  }

  static constexpr const char* kThree =
      "cameras: [{name: a, uri: a}, {name: b, uri: b}, {name: c, uri: c}]\n";
  Fakes fakes;
  std::function<void(const std::string& stage)> on_batch = [](const std::string& /*stage*/) {};
  /// By stage, and by camera.
  std::map<std::string, Batches> batches;
  std::map<std::string, std::shared_ptr<BoxNoter>> boxes;
};

TEST_F(Detecting, EveryFrameGetsItsOwnBoxesInEveryLegalOrder) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const std::vector<std::string> modes = {"streams: serial", "transfers: mapped", "transfers: copy", ""};
    const Report report = run(kThree + modes[seed % 4] +
                                  "\nstages: [find, {type: plus, plus: 7}]\n"
                                  "outputs: [fast, {uri: fast, from: find}, {uri: fast, from: decode}]",
                              seed);
    for (const std::string camera : {"a", "b", "c"}) {
      EXPECT_EQ(boxes.at(camera)->seen, own_boxes(camera, 40));
      EXPECT_EQ(fakes.seen["output/" + camera], counting(40, 7));
      EXPECT_EQ(fakes.seen["output-2/" + camera], counting(40, 0));
    }
    EXPECT_EQ(batches["find"].size(), 40);
    EXPECT_THAT(batches["find"].back(), ElementsAre("a39", "b39", "c39"));
    EXPECT_EQ(row(report, "find").frames, 120);
    EXPECT_THAT(row(report, "find").from, ElementsAre("find-tensor"));
  }
  EXPECT_EQ(SimulatedDevice::buffers_alive(), 0);
}

TEST_F(Detecting, EveryHoldsTheLastBoxesAndMarksThem) {
  const Report report = run(kThree + std::string("stages: [{type: find, every: 3}]"));
  EXPECT_EQ(boxes.at("b")->seen, own_boxes("b", 40, 3));
  EXPECT_THAT(batches["find"][1], ElementsAre("a3", "b3", "c3"));
  EXPECT_EQ(row(report, "find").frames, 120);
  EXPECT_EQ(row(report, "find-tensor").frames, 42);
}

TEST_F(Detecting, BoxesAreNotHeldAcrossAChangeOfSize) {
  fakes.scripts["a"] = {.frames = 5, .grows_at = 2};
  run("cameras: [{name: a, uri: a}]\nstages: [{type: find, every: 10}]");
  EXPECT_THAT(boxes.at("a")->seen, ElementsAre("0:a0", "1:a0*", "2:a2", "3:a2*", "4:a2*"));
}

TEST_F(Detecting, OneFileFillsALargeBatchAndTheLastIsNotPadded) {
  fakes.scripts["a"].frames = 11;
  run("cameras: [{name: a, uri: a}]\nstages: [{type: find, batch: 8}]");
  EXPECT_THAT(batches["find"], ElementsAre(::testing::SizeIs(8), ElementsAre("a8", "a9", "a10")));
}

/// Unequal rates and lengths, with joins and a second detector that each could hold up the others.
TEST_F(Detecting, AReplayFormsTheSameBatchesWhateverTheTiming) {
  std::mt19937 random(5);
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  for (int trial = 0; trial < 20; ++trial) {
    const int every = pick(std::array{1, 1, 2, 5});
    const std::string yaml = fmt::format(
        "{}stages: [{{type: find, batch: {}, every: {}}}, {}]\noutputs: [fast]", kThree,
        pick(std::array{1, 2, 3, 7}), every,
        pick(std::array{"plus", "join", "{type: join, from: [decode, find]}",
                        "{type: find, batch: 4, cameras: [a, c]}, join",
                        "{type: find, from: decode, batch: 2}, {type: join, from: [find, find-2]}",
                        "join, find"}));
    for (const char* camera : {"a", "b", "c"})
      fakes.scripts[camera] = {.frames = pick(std::array{1, 12, 30}),
                               .fps = pick(std::array{2.0, 25.0, 30.0, 60.0})};
    std::map<std::string, Batches> first;
    for (const char* slow : {"a", "c"}) {
      for (auto& [camera, script] : fakes.scripts) script.work = camera == slow ? kMillisecond / 2 : 0;
      EXPECT_THAT(run(yaml, trial).errors, IsEmpty()) << yaml;
      for (const auto& [camera, script] : fakes.scripts)
        EXPECT_EQ(boxes.at(camera)->seen, own_boxes(camera, script.frames, every)) << yaml;
      if (first.empty()) first = batches;
    }
    EXPECT_EQ(batches, first) << yaml;
  }
}

TEST_F(Detecting, AJoinThatPairsDistantFramesDoesNotHangAReplay) {
  fakes.scripts["a"] = {.frames = 200, .fps = 60};
  fakes.scripts["b"] = {.frames = 20, .fps = 1};
  run("cameras: [{name: a, uri: a}, {name: b, uri: b}]\nsync: {tolerance_ms: 60000}\nstages: [find, "
      "join]\noutputs: [fast]");
  EXPECT_EQ(boxes.at("a")->seen, own_boxes("a", 200));
  EXPECT_EQ(boxes.at("b")->seen, own_boxes("b", 20));
}

TEST_F(Detecting, ASlowDetectorBeforeAnotherIsNotTakenForAJam) {
  const std::string yaml =
      "cameras: [{name: a, uri: a}, {name: b, uri: b}]\nstages: [{type: find, name: first, batch: 16}, "
      "{type: find, batch: 3}, {type: join, from: [decode, find]}]\noutputs: [fast]";
  run(yaml);
  const Batches prompt = batches["find"];
  int calls = 0;
  on_batch = [&](const std::string& stage) {
    if (stage == "first" && ++calls == 2) sleep_for(3 * kSecond / 2);
  };
  run(yaml);
  EXPECT_EQ(batches["find"], prompt);
}

TEST_F(Detecting, AStuckDetectorCostsALiveCameraOnlyCountedDropsOnItsBranch) {
  Flag may_return;
  on_batch = [&](const std::string& /*stage*/) { may_return.wait(); };
  fakes.scripts["a"] = {.frames = 30, .fps = 50, .live = true};
  const Report report =
      run("cameras: [{name: a, uri: a}]\nstages: [find]\noutputs: [{uri: fast, from: decode}]", 1,
          [&](Pipeline& pipeline) {
            pipeline.topology()->feeds()[0]->wait();
            may_return.raise();
          });
  const std::int64_t given = report.cameras[0].frames_out;
  EXPECT_GT(given, 20);
  EXPECT_EQ(report.outputs[0].frames + total_of(report.outputs[0].dropped), given);
  EXPECT_THAT(boxes.at("a")->seen, ElementsAre(::testing::_, "28:a28", "29:a29"));
  EXPECT_EQ(row(report, "find").dropped.at("queue_full"), given - 3);
  EXPECT_THAT(report.errors, IsEmpty());
}

TEST_F(Detecting, ALiveBatchDoesNotWaitForALostCamera) {
  fakes.scripts["a"] = {.frames = 20, .fps = 50, .live = true};
  fakes.scripts["b"] = {.fps = 50, .live = true, .goes_silent_at = 3};
  fakes.scripts["c"] = {.fps = 50, .live = true, .goes_silent_at = 0};
  run(kThree + std::string("stages: [find]"), 1, [](Pipeline& pipeline) {
    // The branch of "a" ends while the others are still lost.
    pipeline.topology()->feeds()[3]->wait();
    pipeline.request_stop();
  });
  EXPECT_EQ(boxes.at("a")->seen.back(), "19:a19");
}

TEST_F(Detecting, AFailedDetectorStopsOnlyTheCamerasThatNothingElseReads) {
  int calls = 0;
  on_batch = [&](const std::string& /*stage*/) {
    if (++calls == 3) fail("out of ideas");
  };
  fakes.scripts["a"].frames = 1'000'000'000;
  const Report report =
      run("cameras: [{name: a, uri: a}, {name: b, uri: b}]\nstages: [find]\n"
          "outputs: [fast, {uri: fast, from: decode, cameras: [b]}]");
  EXPECT_THAT(report.errors, ElementsAre("stage \"find\": out of ideas"));
  EXPECT_EQ(fakes.seen["output/a"], counting(2, 0));
  EXPECT_EQ(fakes.seen["output-2/b"], counting(40, 0));
  EXPECT_EQ(row(report, "find").frames + total_of(row(report, "find").dropped),
            report.cameras[0].frames_out + report.cameras[1].frames_out);
}

TEST_F(Detecting, AFailedCameraLeavesTheOthersTheirBoxes) {
  fakes.scripts["b"].fails_at = 5;
  EXPECT_THAT(run(kThree + std::string("stages: [find]")).errors,
              ElementsAre(HasSubstr("the cable was cut")));
  EXPECT_EQ(boxes.at("b")->seen, own_boxes("b", 5));
  EXPECT_EQ(boxes.at("c")->seen, own_boxes("c", 40));
}

TEST(LiveBatches, ASlowDetectorServesAllCamerasAlike) {
  Batcher batcher(std::vector<bool>(5, true), {.batch = 2});
  std::array<int, 5> served = {};
  for (int round = 0; round < 50; ++round) {
    for (int feed = 0; feed < 5; ++feed) batcher.push(feed, {.info = {.number = round}}, round * kSecond);
    ASSERT_EQ(batcher.decide(round * kSecond).kind, Batcher::Decision::Kind::batch);
    for (const Batcher::Entry& entry : batcher.batch()) ++served.at(entry.feed);
    batcher.finish_batch({{}, {}});
  }
  EXPECT_THAT(served, ::testing::Each(20));
}

TEST(LiveBatches, FramesThatWaitedForASlowCallGoOnWithNoDropAndNoBurst) {
  constexpr Nanos kPeriod = 40 * kMillisecond;
  for (const int periods_a_call : {0, 9, 24, 29}) {
    Batcher batcher({true}, {.every = 30});
    std::optional<Nanos> call_ends;
    std::vector<Nanos> left;
    for (Nanos clock = 0; clock < 330 * kPeriod; clock += kMillisecond) {
      const FrameInfo info = {.number = clock / kPeriod, .time = clock, .fps = 25};
      if (clock % kPeriod == 0 && info.number < 300) {
        ASSERT_FALSE(batcher.push(0, {.info = info}, kSecond + clock)) << periods_a_call;
      }
      if (!call_ends && batcher.decide(kSecond + clock).kind == Batcher::Decision::Kind::batch)
        call_ends = clock + periods_a_call * kPeriod;
      if (call_ends == clock) {
        batcher.finish_batch({{}});
        call_ends.reset();
      }
      while (batcher.pop(0, kSecond + clock)) left.push_back(clock);
    }
    ASSERT_EQ(left.size(), 300) << periods_a_call;
    for (int frame = 0; frame < 300; ++frame) {
      EXPECT_LE(left[frame], (frame + periods_a_call) * kPeriod) << frame;
      if (frame < 8) continue;
      EXPECT_GE(left[frame] - left[frame - 8], 4 * kPeriod) << frame;
    }
  }
}

TEST(LiveBatches, WaitAMomentOnlyForAFrameThatIsDue) {
  using Kind = Batcher::Decision::Kind;
  constexpr Nanos kPeriod = 40 * kMillisecond;
  Batcher batcher({true, true}, {.batch = 2});
  for (const int feed : {0, 1}) batcher.push(feed, {.info = {.fps = 25}}, kSecond);
  ASSERT_EQ(batcher.decide(kSecond).kind, Kind::batch);
  batcher.finish_batch({{}, {}});

  batcher.push(0, {.info = {.number = 1, .fps = 25}}, kSecond + kPeriod);
  const Batcher::Decision waiting = batcher.decide(kSecond + kPeriod);
  EXPECT_EQ(waiting.kind, Kind::wait);
  EXPECT_EQ(batcher.decide(waiting.time).kind, Kind::batch);
  batcher.finish_batch({{}});

  batcher.push(0, {.info = {.number = 2, .fps = 25}}, kSecond + 2 * kPeriod);
  EXPECT_EQ(batcher.decide(kSecond + 2 * kPeriod).kind, Kind::batch);
}

}  // namespace
}  // namespace camlane::tests
