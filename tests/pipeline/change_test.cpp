#include <random>

#include "pipeline/config/changes.hpp"
#include "tests/pipeline/level_finder.hpp"
#include "tests/pipeline/simulated_device.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// A running pipeline on the simulated device, whose config is changed.
class Changing : public Workspace {
 protected:
  static constexpr Script kFile = {.frames = 1'000'000'000, .work = kMillisecond};
  /// A busy machine costs it no frame. A change that holds its lane up for long, or loses a frame, does.
  static constexpr Script kLive = {.frames = 1'000'000'000, .fps = 20, .live = true, .patience = kSecond};

  void run(const std::string& yaml) {
    log::configure({log::Level::off});
    Catalog catalog = fake_catalog();
    catalog.stages.push_back(find_stage([this](const std::string& /*name*/) {
      return std::make_unique<LevelFinder>(batches.emplace_back(), [] {});
    }));
    pipeline.emplace(load_config(write("c.yaml", yaml), catalog), device, fakes);
    pipeline->plan();
    pipeline->start();
  }

  void TearDown() override {
    pipeline.reset();
    EXPECT_EQ(device->races(), 0);
    EXPECT_EQ(SimulatedDevice::buffers_alive(), 0);
  }

  Changes reload(const std::string& yaml) {
    write("c.yaml", yaml);
    return pipeline->reload();
  }

  Changes set(const std::string& setting) {
    return pipeline->edit({parse_edit(setting, pipeline->config())});
  }

  static std::string refusal_of(const std::function<void()>& change) {
    try {
      change();
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
    return "it was taken";
  }

  /// Of the outputs together.
  bool writes_more(int frames = 10) {
    const auto written = [&] {
      std::vector<std::int64_t> counts;
      for (const OutputReport& output : pipeline->report().outputs) counts.push_back(output.frames);
      return counts;
    };
    const std::vector<std::int64_t> before = written();
    return eventually([&] {
      const std::vector<std::int64_t> after = written();
      return std::equal(after.begin(), after.end(), before.begin(),
                        [&](auto a, auto b) { return a >= b + frames; });
    });
  }

  void stop() {
    pipeline->request_stop();
    ASSERT_TRUE(pipeline->wait_for(60 * kSecond)) << "it hangs";
  }

  /// What was added to the levels of an output's frames, as it changed. It fails unless they count up from 0.
  std::vector<int> additions(const std::string& output) {
    std::vector<int> added;
    std::int64_t next = 0;
    for (const Seen& seen : fakes.seen[output]) {
      EXPECT_EQ(seen.number, next) << output;
      next = seen.number + 1;
      const auto plus = static_cast<int>((seen.level - seen.number) & 255);
      if (added.empty() || added.back() != plus) added.push_back(plus);
    }
    return added;
  }

  template <class Row>
  static std::vector<std::string> names_in(const std::vector<Row>& rows) {
    std::vector<std::string> names;
    names.reserve(rows.size());
    for (const Row& row : rows) names.push_back(row.name);
    return names;
  }

  /// Each camera but "steady" comes and goes, as do stages, a join, a detector and outputs.
  static std::string random_config(std::mt19937& random) {
    const auto chance = [&] { return random() % 2 == 0; };
    std::vector<std::string> others = {"a"};
    for (const char* name : {"b", "c"}) {
      if (chance()) others.emplace_back(name);
    }
    std::string yaml = "cameras:\n- {name: steady, uri: x}\n";
    for (const std::string& name : others)
      yaml += fmt::format("- {{name: {}, uri: {}}}\n", name, random() % 4 == 0 ? "y" : "x");
    yaml += "stages:\n- {type: plus, name: kept, plus: 7}\n";
    const std::string only_others = fmt::format("cameras: [{}]", join(others));
    if (chance())
      yaml += fmt::format("- {{type: plus, name: p{}, plus: {}}}\n", random() % 1000, random() % 3);
    if (chance()) yaml += fmt::format("- {{type: find, every: {}, {}}}\n", 1 + random() % 2, only_others);
    if (chance()) yaml += fmt::format("- {{type: join, {}}}\n", only_others);
    yaml +=
        "outputs:\n- {name: watched, uri: fast, from: kept, cameras: [steady]}\n- {name: last, uri: fast}\n";
    if (chance())
      yaml += fmt::format("- {{name: o{}, uri: slow, from: decode, {}}}\n", random() % 1000, only_others);
    return yaml + fmt::format("sync: {{timeout_ms: {}}}\n", random() % 8 == 0 ? 50 : 100);
  }

  /// False while earlier changes that are still under way hold it up.
  bool is_settled(const std::string& yaml) {
    const std::string answer = refusal_of([&] { reload(yaml); });
    return answer == "it was taken" || answer.find("it joins files") != std::string::npos;
  }

  void reload_at_random(const Script& script, int reloads) {
    fakes.scripts = {{"x", script}, {"y", script}};
    std::mt19937 random(16);
    const std::string bare =
        "{cameras: [{name: steady, uri: x}], stages: [{type: plus, name: kept, plus: 7}], outputs: [{name: "
        "watched, uri: fast}]}";
    run(bare);
    const int buffers = SimulatedDevice::buffers_alive();
    for (int count = 0; count < reloads; ++count) {
      const std::string yaml = random_config(random);
      ASSERT_TRUE(eventually([&] { return is_settled(yaml); })) << yaml;
      sleep_for(static_cast<Nanos>(random() % 3) * kMillisecond);
    }
    ASSERT_TRUE(eventually([&] { return is_settled(bare); }));
    EXPECT_TRUE(eventually([&] { return SimulatedDevice::buffers_alive() == buffers; }));
    EXPECT_TRUE(writes_more(2));
    stop();
    EXPECT_THAT(pipeline->report().errors, IsEmpty());
    for (const CameraReport& camera : pipeline->report().cameras)
      EXPECT_TRUE(accounts_for_every_frame(camera));
  }

  Fakes fakes;
  std::deque<Batches> batches;
  std::shared_ptr<SimulatedDevice> device = std::make_shared<SimulatedDevice>(1);
  std::optional<Pipeline> pipeline;
};

TEST_F(Changing, AParameterChangesBetweenTwoFrames) {
  fakes.scripts["a"] = kFile;
  const std::string yaml = "{cameras: [a, a], stages: [{type: plus, plus: 7}], outputs: [slow]}";
  run(yaml);
  for (const char* setting : {"stages.plus.plus=9", "stages.0.per_camera.cam1.plus=20"}) {
    ASSERT_TRUE(writes_more(40));
    EXPECT_THAT(set(setting), ElementsAre("changed stage \"plus\""));
  }
  ASSERT_TRUE(writes_more(40));
  // The file has the last word.
  reload(yaml);
  ASSERT_TRUE(writes_more(40));
  stop();
  EXPECT_THAT(additions("output/cam0"), ElementsAre(7, 9, 7));
  EXPECT_THAT(additions("output/cam1"), ElementsAre(7, 9, 20, 7));
  EXPECT_EQ(fakes.sources_made, 2);
  EXPECT_EQ(fakes.sinks_made, 2);
}

TEST_F(Changing, TheSameConfigInOtherWordsTouchesNothing) {
  fakes.scripts["a"] = kFile;
  run("{cameras: [{name: a, uri: a}, {name: b, uri: a}], stages: [{type: plus, plus: 7}], outputs: [fast]}");
  ASSERT_TRUE(writes_more());
  const int allocations = device->allocations();
  const Lane* lane = &pipeline->topology()->feeds()[0]->lane();
  EXPECT_THAT(
      reload("cameras: [{name: b, uri: a}, {name: a, uri: a}]\nlog: {level: info}\n"
             "stages: [{type: PLUS, plus: 7.0, flag: no, from: decode}]\noutputs: [{uri: fast, from: plus}]"),
      ElementsAre("changed the order of the cameras"));
  EXPECT_EQ(&pipeline->topology()->feeds()[1]->lane(), lane);
  EXPECT_EQ(device->allocations(), allocations);
  EXPECT_THAT(names_in(pipeline->report().cameras), ElementsAre("b", "a"));
}

TEST_F(Changing, CamerasComeAndGoAndLeaveTheReport) {
  fakes.scripts["a"] = kFile;
  const std::string rest = "stages: [{type: plus, plus: 7}], outputs: [fast]}";
  run("{cameras: [{name: a, uri: a}, {name: b, uri: a}], " + rest);
  ASSERT_TRUE(writes_more());
  EXPECT_THAT(reload("{cameras: [{name: c, uri: a}, {name: a, uri: a}], " + rest),
              ElementsAre("removed camera \"b\"", "added camera \"c\""));
  EXPECT_THAT(names_in(pipeline->report().cameras), ElementsAre("c", "a"));
  ASSERT_TRUE(eventually([&] { return pipeline->report().cameras[0].frames_out > 5; }));
  stop();
  for (const char* output : {"output/a", "output/b", "output/c"})
    EXPECT_THAT(additions(output), ElementsAre(7));
  EXPECT_EQ(fakes.sources_made, 3);
  EXPECT_THAT(pipeline->report().errors, IsEmpty());
}

TEST_F(Changing, TheOnlyCameraIsSwappedUnderItsOutput) {
  fakes.scripts = {{"a", kLive}, {"absent", {.live = true, .goes_silent_at = 0}}};
  run("{cameras: [absent], outputs: [fast]}");
  reload("{cameras: [a], outputs: [fast]}");
  ASSERT_TRUE(writes_more(2));
  reload("{cameras: [{uri: a, width: 2}], outputs: [fast]}");
  ASSERT_TRUE(writes_more(2));
  stop();
  // Its numbers go on, and the new camera's levels start again.
  EXPECT_EQ(additions("output/cam0").size(), 2);
  EXPECT_EQ(fakes.sinks_made, 1);
  EXPECT_THAT(pipeline->report().errors, IsEmpty());
}

TEST_F(Changing, AnOutputWithNoNameOutlastsTheOneBeforeIt) {
  fakes.scripts["a"] = kFile;
  run("{cameras: [a], outputs: [slow, fast]}");
  EXPECT_THAT(reload("{cameras: [a], outputs: [fast]}"), ElementsAre("removed output \"output\" (slow)"));
  EXPECT_THAT(names_in(pipeline->report().outputs), ElementsAre("output"));
  ASSERT_TRUE(writes_more());
  stop();
  EXPECT_EQ(fakes.sinks_made, 2);
  EXPECT_THAT(additions("output-2/cam0"), ElementsAre(0));
}

TEST_F(Changing, TheRowsFollowTheStages) {
  fakes.scripts["a"] = kFile;
  run("{cameras: [a], stages: [{type: plus, name: one}, {type: plus, name: two}], outputs: [fast]}");
  reload("{cameras: [a], stages: [{type: plus, name: new}, {type: plus, name: one}], outputs: [fast]}");
  std::vector<std::string> rows;
  for (const StageReport& stage : pipeline->report().stages)
    rows.push_back(stage.name + "<" + join(stage.from));
  EXPECT_THAT(rows, ElementsAre("decode<", "upload<decode", "new<upload", "one<new", "download<one",
                                "output<download"));
}

TEST_F(Changing, AJoinTakesMembersInAndOut) {
  fakes.scripts["a"] = kLive;
  const auto config = [](const std::string& members) {
    return "{cameras: [a, a, a], stages: [{type: join, cameras: [" + members +
           "]}], outputs: [{uri: fast, cameras: [join]}, {uri: fast, name: own, from: decode}]}";
  };
  run(config("cam0"));
  for (const char* members : {"cam0, cam1", "cam2, cam0, cam1", "cam1", "cam2"}) {
    ASSERT_TRUE(writes_more(3));
    reload(config(members));
  }
  ASSERT_TRUE(writes_more(3));
  stop();
  // The sum of the members' levels, which are their frames' numbers.
  std::vector<int> sizes;
  std::int64_t next = 0;
  for (const Seen& set : fakes.seen["output/join"]) {
    EXPECT_EQ(set.number, next++);
    if (set.number == 0 || set.level % set.number != 0) continue;
    sizes.push_back(static_cast<int>(set.level / set.number));
  }
  EXPECT_THAT(sizes, ::testing::IsSupersetOf({1, 2, 3}));
  EXPECT_EQ(sizes.back(), 1);
  for (const char* output : {"own/cam0", "own/cam1", "own/cam2"})
    EXPECT_THAT(additions(output), ElementsAre(0));
  EXPECT_EQ(fakes.sinks_made, 4);
}

TEST_F(Changing, AJoinOfFilesTakesNewFilesButNoneThatIsBeingRead) {
  fakes.scripts = {{"a", kFile}, {"b", kFile}};
  const auto config = [](const std::string& cameras, const std::string& join) {
    return "{cameras: [" + cameras + "], stages: [plus, {type: join" + join + "}], outputs: [slow]}";
  };
  run(config("a, a", ""));
  ASSERT_TRUE(writes_more());
  EXPECT_THAT(refusal_of([&] { reload(config("a, a", ", from: [decode, plus]")); }),
              HasSubstr("needs a restart"));
  // The new camera has the URI of the one that goes.
  for (const char* cameras : {"b, a, a", "b"}) {
    reload(config(cameras, ""));
    ASSERT_TRUE(writes_more(20));
  }
  stop();
  // A new file starts where the foremost has got to, so the others may make a few sets without it.
  const Report report = pipeline->report();
  EXPECT_GE(std::ssize(fakes.seen["output/join"]), report.cameras[0].frames_received);
  EXPECT_EQ(report.cameras[0].frames_out, report.cameras[0].frames_received);
  EXPECT_THAT(row_named(report.stages, "join")->dropped, IsEmpty());
  EXPECT_THAT(pipeline->report().errors, IsEmpty());
}

TEST_F(Changing, ALiveJoinKeepsItsInputsWhenTheDetectorBeforeItChanges) {
  fakes.scripts["a"] = kLive;
  run("{cameras: [a, a], stages: [{type: find, batch: 1}, join], outputs: [fast]}");
  const auto inputs = [&] { return pipeline->topology()->feeds().back()->input().member_inputs; };
  const std::vector<std::shared_ptr<Consumer>> before = inputs();
  set("stages.find.batch=8");
  EXPECT_EQ(inputs(), before);
  EXPECT_TRUE(writes_more(2));
}

TEST_F(Changing, ADetectorTakesACameraInAndLosesNoFrame) {
  fakes.scripts["a"] = kFile;
  const std::string rest = "], stages: [find, {type: plus, plus: 3}], outputs: [fast]}";
  run("{cameras: [a" + rest);
  for (const char* cameras : {"a, a", "a, a, a", "a"}) {
    ASSERT_TRUE(writes_more(30));
    reload(std::string("{cameras: [") + cameras + rest);
  }
  ASSERT_TRUE(writes_more());
  stop();
  for (const char* output : {"output/cam0", "output/cam1"}) EXPECT_THAT(additions(output), ElementsAre(3));
  EXPECT_EQ(std::ssize(fakes.seen["output/cam0"]), pipeline->report().cameras[0].frames_received);
}

TEST_F(Changing, ARefusedConfigChangesNothing) {
  fakes.scripts["a"] = kFile;
  const std::string start = "{cameras: [a], outputs: [fast], stages: [{type: plus, plus: ";
  run(start + "7}]}");
  const auto refused = [&](const std::string& yaml) { return refusal_of([&] { reload(yaml); }); };
  EXPECT_THAT(refused(start + "700}]}"), HasSubstr("c.yaml:1:61: stages[0] (plus): \"plus\" must be"));
  EXPECT_THAT(refused(""), HasSubstr("the file is empty"));
  EXPECT_THAT(refused(start + "8}], streams: serial, log: {files: 2}}"),
              HasSubstr("a change to \"streams\" and \"log.files\" needs a restart"));
  EXPECT_THAT(refused(start + "8}], record: {}}"), HasSubstr("\"record\" needs a restart"));
  EXPECT_THAT(refused(start + "8}], plugins: [libnew.so]}"), HasSubstr("\"plugins\" needs a restart"));
  device->memory = 1;
  EXPECT_THAT(refused("{cameras: [a, a], outputs: [fast, slow], stages: [plus]}"),
              HasSubstr("beside the running one"));
  EXPECT_THAT(refusal_of([&] { set("stages.plus.pluss=1"); }), HasSubstr("no parameter \"pluss\""));
  EXPECT_THAT(refusal_of([&] { set("stages.plus.from=decode"); }), HasSubstr("is not a parameter"));
  EXPECT_THAT(refusal_of([&] { set("cameras.cam0.uri=b"); }), HasSubstr("only a stage's parameter"));
  EXPECT_THAT(names_in(pipeline->report().cameras), ElementsAre("cam0"));
  EXPECT_THAT(names_in(pipeline->report().outputs), ElementsAre("output"));
  ASSERT_TRUE(writes_more());
  stop();
  EXPECT_THAT(additions("output/cam0"), ElementsAre(7));
  EXPECT_THAT(pipeline->report().errors, IsEmpty());
  EXPECT_THAT(refused(start + "8}]}"), HasSubstr("the run has ended"));
}

TEST_F(Changing, AReloadStartsAFailedCameraAgainAndLeavesAnEndedFile) {
  fakes.scripts = {
      {"live", kLive}, {"frail", {.fps = 100, .live = true, .fails_at = 2}}, {"file", {.frames = 5}}};
  const std::string start = "{cameras: [live, frail, file], outputs: [fast], stages: [{type: plus, plus: ";
  run(start + "1}]}");
  for (const int index : {1, 2}) pipeline->topology()->feeds()[index]->wait();
  fakes.scripts["frail"] = kLive;
  EXPECT_THAT(reload(start + "2}]}"), ::testing::Contains("started camera \"cam1\" again"));
  EXPECT_TRUE(eventually([&] { return pipeline->report().cameras[1].frames_out > 3; }));
  stop();
  EXPECT_EQ(fakes.seen["output/cam2"], counting(5, 1));
  EXPECT_EQ(pipeline->report().errors.size(), 1);
}

TEST_F(Changing, RandomReloadsLeaveAFileUnbroken) {
  reload_at_random(kFile, 100);
  EXPECT_THAT(additions("watched/steady"), ElementsAre(7));
  EXPECT_EQ(std::ssize(fakes.seen["watched/steady"]), pipeline->report().cameras[0].frames_received);
}

TEST_F(Changing, RandomReloadsLeaveALiveCameraUnbroken) {
  reload_at_random(kLive, 100);
  EXPECT_THAT(additions("watched/steady"), ElementsAre(7));
}

}  // namespace
}  // namespace camlane::tests
