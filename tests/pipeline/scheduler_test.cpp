#include "tests/pipeline/fakes.hpp"
#include "tests/pipeline/simulated_device.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

using ::testing::Each;
using ::testing::Field;
using ::testing::Truly;

constexpr const char* kMainJob =
    "cameras: [a, b, c, d]\nstages: [{type: plus, plus: 10}, {type: plus, plus: 100}]\n";

class Scheduler : public ::testing::Test {
 protected:
  Report run(const std::string& yaml, std::shared_ptr<Device> device, RunOptions options = {}) {
    log::configure({log::Level::off});
    fakes.seen.clear();
    Pipeline pipeline(parse_config(yaml, "test.yaml", fake_catalog()), std::move(device), fakes,
                      std::move(options));
    pipeline.plan();
    pipeline.start();
    const Nanos deadline = now() + 60 * kSecond;
    while (!pipeline.wait_for(10 * kMillisecond) && now() < deadline)
      EXPECT_THAT(pipeline.report().cameras, Each(Truly(accounts_for_every_frame)));
    EXPECT_TRUE(pipeline.wait_for(0)) << "it hangs";
    Report report = pipeline.report();
    EXPECT_THAT(report.cameras, Each(Truly(accounts_for_every_frame)));
    EXPECT_THAT(report.cameras, Each(Field(&CameraReport::in_flight, 0)));
    return report;
  }

  Report simulate(const std::string& yaml, unsigned seed = 1, RunOptions options = {}) {
    const auto device = std::make_shared<SimulatedDevice>(seed);
    Report report = run(yaml, device, std::move(options));
    EXPECT_EQ(device->races(), 0) << "seed " << seed;
    EXPECT_EQ(SimulatedDevice::buffers_alive(), 0);
    return report;
  }

  Fakes fakes;
};

TEST_F(Scheduler, EveryLegalOrderGivesTheSerialResult) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const std::vector<std::string> modes = {"streams: serial", "transfers: mapped", "transfers: copy", ""};
    simulate(
        kMainJob + modes[seed % 4] + "\noutputs: [fast, {uri: fast, from: plus}, {uri: fast, from: decode}]",
        seed);
    for (const std::string camera : {"cam0", "cam1", "cam2", "cam3"}) {
      EXPECT_EQ(fakes.seen["output/" + camera], counting(40, 110));
      EXPECT_EQ(fakes.seen["output-2/" + camera], counting(40, 10));
      EXPECT_EQ(fakes.seen["output-3/" + camera], counting(40, 0));
    }
  }
}

TEST_F(Scheduler, TheCpuDeviceGivesTheSame) {
  run(kMainJob + std::string("outputs: [fast]"), make_cpu_device());
  EXPECT_EQ(fakes.seen["output/cam3"], counting(40, 110));
}

TEST_F(Scheduler, AMissingWaitIsReported) {
  const auto device = std::make_shared<SimulatedDevice>(1);
  device->drops_waits = true;
  run("{cameras: [a], stages: [plus], outputs: [fast]}", device);
  EXPECT_GT(device->races(), 0);
}

TEST_F(Scheduler, EachStageHasItsOwnStreamUnlessSerial) {
  for (const auto& [streams, count] : {std::pair{"per_stage", 4U}, {"serial", 1U}}) {
    std::set<int> used;
    for (const StageReport& stage :
         simulate(kMainJob + std::string("outputs: [fast]\nstreams: ") + streams).stages) {
      if (stage.stream) used.insert(*stage.stream);
    }
    EXPECT_EQ(used.size(), count);
  }
}

TEST_F(Scheduler, MappedTransfersNeedNoCopies) {
  std::vector<std::string> rows;
  for (const StageReport& stage :
       simulate("{cameras: [a], stages: [plus], outputs: [fast], transfers: mapped}").stages)
    rows.push_back(stage.name);
  EXPECT_EQ(rows, (std::vector<std::string>{"decode", "plus", "output"}));
}

TEST_F(Scheduler, AUsersNameNeverSharesThePlannersMeterOrStream) {
  const Report report = simulate(
      "{cameras: [a], stages: [{type: plus, name: upload}], outputs: [{uri: fast, name: download}]}");
  std::vector<std::pair<std::string, StepKind>> rows;
  std::set<int> streams;
  for (const StageReport& stage : report.stages) {
    rows.emplace_back(stage.name, stage.id.kind);
    EXPECT_EQ(stage.frames, 40) << stage.name;
    if (stage.stream) streams.insert(*stage.stream);
  }
  EXPECT_EQ(rows, (decltype(rows){{"decode", StepKind::decode},
                                  {"upload-2", StepKind::upload},
                                  {"upload", StepKind::stage},
                                  {"download-2", StepKind::download},
                                  {"download", StepKind::output}}));
  EXPECT_EQ(streams.size(), 3U);
  EXPECT_EQ(report.outputs.at(0).frames, 40);
}

TEST_F(Scheduler, MoreFramesAllocateNoMore) {
  std::vector<int> counts;
  for (const int frames : {3, 300}) {
    fakes.scripts["a"].frames = frames;
    const auto device = std::make_shared<SimulatedDevice>(1);
    run("{cameras: [a], stages: [plus], outputs: [fast]}", device);
    counts.push_back(device->allocations());
  }
  EXPECT_EQ(counts[0], counts[1]);
}

TEST_F(Scheduler, LiveCamerasShareTheirPinnedBuffersAndKeepTheirOwnPixels) {
  fakes.scripts["a"].live = true;
  fakes.scripts["a"].fps = 500;
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Report report = simulate(
        "{cameras: [a, a, a, a, a, a, a, a], stages: [{type: plus, plus: 100}], outputs: [fast]}", seed);
    for (const CameraReport& camera : report.cameras) {
      EXPECT_THAT(
          fakes.seen["output/" + camera.name],
          ::testing::AllOf(::testing::Not(::testing::IsEmpty()), ::testing::IsSubsetOf(counting(40, 100))));
    }
  }
}

TEST(SharedPool, HoldsFewBuffersGrowsWhenTheyAreTakenAndShrinksAgain) {
  SimulatedDevice device(1);
  SharedPool pool({.format = {{PixelFormat::rgba, 8, 8}}}, device);
  std::deque<SharedPool::Share> cameras;
  for (int camera = 0; camera < 10; ++camera) cameras.emplace_back(pool, 1, 2);
  EXPECT_EQ(SimulatedDevice::buffers_alive(), 10 + 4);
  std::vector<Frame> held(14);
  for (Frame& frame : held) frame = cameras[0].acquire(false, 0);
  EXPECT_TRUE(held.back());
  EXPECT_FALSE(cameras[1].acquire(false, 0));
  EXPECT_TRUE(cameras[1].acquire(true, 0));
  held.clear();
  cameras[1].acquire(false, kSecond);
  EXPECT_EQ(SimulatedDevice::buffers_alive(), 15);
  cameras[1].acquire(false, 4 * kSecond);
  EXPECT_EQ(SimulatedDevice::buffers_alive(), 14);
  cameras.clear();
  EXPECT_EQ(SimulatedDevice::buffers_alive(), 0);
}

TEST_F(Scheduler, CamerasAndPerCameraPickTheWork) {
  simulate(
      "{cameras: [a, b, c], stages: [{type: plus, plus: 1, cameras: [cam0, cam1], per_camera: {cam1: {plus: "
      "5}}}], outputs: [fast]}");
  EXPECT_EQ(fakes.seen["output/cam0"], counting(40, 1));
  EXPECT_EQ(fakes.seen["output/cam1"], counting(40, 5));
  EXPECT_EQ(fakes.seen["output/cam2"], counting(40, 0));
}

TEST_F(Scheduler, FilesDropNothingBehindASlowOutput) {
  simulate(kMainJob + std::string("outputs: [slow]"));
  EXPECT_EQ(fakes.seen["output/cam2"], counting(40, 110));
}

TEST_F(Scheduler, AStuckOutputDropsOnlyItsOwnFrames) {
  fakes.scripts["a"] = {.frames = 40, .fps = 100, .live = true};
  const Report report = simulate("{cameras: [a], stages: [plus], outputs: [stuck, fast]}");
  EXPECT_GT(report.outputs[0].dropped.at("queue_full"), 10);
  EXPECT_EQ(report.outputs[0].frames + total_of(report.outputs[0].dropped), report.cameras[0].frames_out);
  EXPECT_GT(report.outputs[1].frames, 2 * report.outputs[0].frames);
}

TEST_F(Scheduler, OverloadDropsTheOldestAndKeepsTheOrder) {
  fakes.scripts["a"] = {.frames = 200, .fps = 1000, .live = true};
  const Report report =
      run("{cameras: [a], stages: [{type: plus, work_ms: 10}], outputs: [fast]}", make_cpu_device());
  const std::vector<Seen>& seen = fakes.seen["output/cam0"];
  EXPECT_GT(report.cameras[0].dropped.at("queue_full"), 50);
  EXPECT_EQ(seen.back().number, 199);
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end(),
                             [](const Seen& a, const Seen& b) { return a.number < b.number; }));
  for (const Seen& frame : seen) EXPECT_EQ(frame.level, frame.number);
}

TEST_F(Scheduler, AFailedCameraIsNamedAndTheOthersFinish) {
  fakes.scripts["b"].fails_at = 7;
  const Report report = simulate(kMainJob + std::string("outputs: [fast]"));
  EXPECT_THAT(report.errors, ::testing::ElementsAre("camera \"cam1\": the cable was cut"));
  EXPECT_EQ(report.cameras[1].state, CameraState::failed);
  EXPECT_EQ(fakes.seen["output/cam1"], counting(7, 110));
  EXPECT_EQ(fakes.seen["output/cam2"], counting(40, 110));
}

TEST_F(Scheduler, ADeviceFaultNamesItsStageAndTheOutputIsFinished) {
  const auto device = std::make_shared<SimulatedDevice>(1);
  device->fails_after = 45;
  const Report report = run("{cameras: [a], stages: [{type: plus, name: smooth}], outputs: [fast]}", device);
  EXPECT_THAT(report.errors, ::testing::ElementsAre(HasSubstr("stage \"smooth\": an illegal memory access")));
  EXPECT_GT(report.cameras[0].frames_out, 5);
  EXPECT_EQ(fakes.seen["output/cam0"], counting(static_cast<int>(report.cameras[0].frames_out), 0));
}

TEST_F(Scheduler, ANewSizeIsPlannedWhileTheOthersRun) {
  fakes.scripts["a"].grows_at = 11;
  simulate(kMainJob + std::string("outputs: [slow]"));
  std::vector<Seen> expected = counting(40, 110);
  EXPECT_EQ(fakes.seen["output/cam1"], expected);
  for (Seen& frame : std::span(expected).subspan(11)) frame.width = 24;
  EXPECT_EQ(fakes.seen["output/cam0"], expected);
}

TEST_F(Scheduler, AStopInMidFlightLosesNothing) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    for (const char* camera : {"a", "b", "c", "d"}) fakes.scripts[camera].frames = 1'000'000;
    const Report report = simulate(kMainJob + std::string("outputs: [slow]"), seed,
                                   {.wall_time = (3 + 4 * seed) * kMillisecond});
    for (const CameraReport& camera : report.cameras)
      EXPECT_EQ(fakes.seen["output/" + camera.name], counting(static_cast<int>(camera.frames_received), 110));
  }
}

TEST_F(Scheduler, AJoinGivesTheSameSetsEveryTime) {
  fakes.scripts = {{"a", {.frames = 60}},
                   {"b", {.frames = 15, .fps = 10, .grows_at = 4}},
                   {"c", {.frames = 20, .work = kMillisecond}}};
  std::vector<Seen> expected(60);
  for (int set = 0; set < 60; ++set)
    expected[set] = {set, set + std::min(set / 3, 14) + std::min(set, 19), 16};
  for (unsigned seed = 0; seed < 8; ++seed) {
    simulate(std::string("{cameras: [a, b, c], stages: [plus, join], outputs: [slow], streams: ") +
                 (seed % 2 == 0 ? "serial}" : "per_stage}"),
             seed);
    EXPECT_EQ(fakes.seen["output/join"], expected);
  }
}

TEST_F(Scheduler, AJoinOfBranchesPairsAFrameWithItself) {
  simulate(
      "{cameras: [a], stages: [{type: plus, plus: 1}, {type: join, from: [decode, plus]}], outputs: [fast]}");
  ASSERT_EQ(fakes.seen["output/join"].size(), 40U);
  for (const Seen& set : fakes.seen["output/join"]) EXPECT_EQ(set.level, 2 * set.number + 1);
}

TEST_F(Scheduler, ALiveJoinGoesOnWithoutADeadCamera) {
  fakes.scripts = {{"a", {.frames = 1000, .fps = 50, .live = true}},
                   {"b", {.frames = 1000, .fps = 50, .live = true, .goes_silent_at = 5}}};
  const Report report =
      simulate("{cameras: [a, b], stages: [join], outputs: [fast]}", 1, {.wall_time = kSecond});
  EXPECT_EQ(report.cameras[1].state, CameraState::lost);
  EXPECT_EQ(fakes.seen["output/join"].back().level, report.cameras[0].frames_received - 1);
}

TEST_F(Scheduler, ThePlantedBottleneckIsNamed) {
  EXPECT_EQ(run("{cameras: [a], stages: [plus, {type: plus, name: heavy, work_ms: 3}], outputs: [fast]}",
                make_cpu_device())
                .bottleneck,
            "heavy");
  EXPECT_EQ(run("{cameras: [a], stages: [plus], outputs: [fast, slow]}", make_cpu_device()).bottleneck,
            "output-2");
  fakes.scripts["a"].work = 3 * kMillisecond;
  EXPECT_EQ(run("{cameras: [a], stages: [plus], outputs: [fast]}", make_cpu_device()).bottleneck, "decode");
}

TEST_F(Scheduler, TooLittleMemoryIsRefusedWithBothAmounts) {
  const auto device = std::make_shared<SimulatedDevice>(1);
  device->memory = 100;
  EXPECT_THAT(error_of([&] { run(kMainJob, device); }),
              ::testing::ContainsRegex("needs [0-9.]+ MB of GPU memory.* has [0-9.]+ MB free"));
}

}  // namespace
}  // namespace camlane::tests
