// `camlane batch`. The tests that hold an input in mid-run do so with a detector, in
// tests/python/test_batch.py.

#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Pair;

class Batch : public Workspace {
 protected:
  Batch() {
    write("c.yaml", R"(backend: cpu
cameras: [{name: front, uri: "test://"}]
stages: [{type: stats, file: stats.csv}]
outputs: ["frames/{camera}.jsonl"]
)");
  }

  /// Each is known by its length.
  void add_clip(const std::string& name, int frames) const {
    std::string video = "YUV4MPEG2 W16 H16 F25:1 C420jpeg\n";
    for (int frame = 0; frame < frames; ++frame) video += "FRAME\n" + std::string(16 * 24, 'd');
    write(name, video);
  }

  /// How many frames each folder's output has.
  [[nodiscard]] std::map<std::string, int> results(const std::string& batch = "out") const {
    std::map<std::string, int> frames;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / batch)) {
      if (!fs::exists(entry.path() / "report.json")) continue;
      frames[entry.path().filename()] = count_of(read_file(entry.path() / "frames/front.jsonl"), "\n");
    }
    return frames;
  }

  [[nodiscard]] std::map<std::string, std::string> statuses() const {
    std::map<std::string, std::string> by_input;
    const json summary = report("out/summary.json");
    for (const json& row : summary["inputs"]) by_input[row["input"]] = row["status"];
    return by_input;
  }

  [[nodiscard]] int inputs_done_by(const std::string& flags) const {
    return count_of(expect(0, "camlane batch c.yaml " + flags).err, " s, to ");
  }
};

TEST_F(Batch, GoesOnAfterBadInputsAndThenDoesOnlyThose) {
  add_clip("in/a.y4m", 3);
  add_clip("in/deep/b.y4m", 4);
  add_clip("in/cut.y4m", 5);
  // It fails only once it has written its frames.
  write("in/cut.y4m", read("in/cut.y4m") + std::string(1000, '\0'));
  write("in/bad.mp4", "no video");
  write("in/notes.txt", "none either");
  write("in/._a.y4m", "what macOS leaves");
  EXPECT_THAT(expect(1, "camlane batch c.yaml in gone.mp4 ./in/a.y4m -o out").err, HasSubstr("in/notes.txt"));
  EXPECT_THAT(results(), ElementsAre(Pair("a", 3), Pair("b", 4)));
  EXPECT_THAT(statuses(), ElementsAre(Pair("./in/a.y4m", "done"), Pair("gone.mp4", "failed"),
                                      Pair("in/bad.mp4", "failed"), Pair("in/cut.y4m", "failed"),
                                      Pair("in/deep/b.y4m", "done")));
  EXPECT_THAT(read("out/summary.json"), HasSubstr("is damaged"));
  EXPECT_EQ(count_of(expect(0, "find out -name front.jsonl").out, "\n"), 2);
  EXPECT_EQ(report("out/b/report.json")["cameras"][0]["frames_out"], 4);

  add_clip("in/cut.y4m", 5);
  fs::remove(folder / "in/bad.mp4");
  EXPECT_EQ(inputs_done_by("in -o out"), 1);
  EXPECT_THAT(statuses(), ElementsAre(Pair("in/a.y4m", "done"), Pair("in/cut.y4m", "done"),
                                      Pair("in/deep/b.y4m", "done")));
}

TEST_F(Batch, AY4mThatEndsInsideAFrameIsTruncated) {
  add_clip("cut.y4m", 4);
  fs::resize_file(folder / "cut.y4m", fs::file_size(folder / "cut.y4m") - 100);
  EXPECT_THAT(expect(1, "camlane batch c.yaml cut.y4m -o out").err, HasSubstr("is truncated"));
  EXPECT_THAT(expect(1, "cat cut.y4m | camlane replay c.yaml -").err, HasSubstr("is truncated"));
  EXPECT_EQ(count_of(read("frames/front.jsonl"), "\n"), 3);
}

TEST_F(Batch, DoesAgainWhatHasChangedAndKeepsWhatIsNotItsOwn) {
  add_clip("in/a.y4m", 3);
  add_clip("in/b.y4m", 4);
  EXPECT_EQ(inputs_done_by("in -o out"), 2);
  write("out/a/frames/mine.txt", "my notes");
  write("c.yaml", "# Only a comment.\n" + read("c.yaml"));
  expect(0, "mkdir moved && mv in out moved/");
  EXPECT_EQ(inputs_done_by("$PWD/moved/in -o moved/out/ --set log.interval=5"), 0);
  expect(0, "mv moved/* .");

  add_clip("in/a.y4m", 6);
  EXPECT_EQ(inputs_done_by("in/a.y4m -o out --overwrite"), 1);
  fs::remove(folder / "out/b/stats.csv");
  EXPECT_EQ(inputs_done_by("in -o out"), 1);
  write("out/b/stats.csv", "");
  EXPECT_EQ(inputs_done_by("in -o out"), 1);
  EXPECT_THAT(read("out/b/stats.csv"), HasSubstr("camera,frame"));
  EXPECT_THAT(results(), ElementsAre(Pair("a", 6), Pair("b", 4)));
  EXPECT_EQ(inputs_done_by("in -o out --overwrite"), 2);
  EXPECT_THAT(
      expect(0, "camlane batch c.yaml in -o out --set outputs.0.every=2 --set stages.stats.file=other.csv")
          .err,
      ::testing::ContainsRegex(
          "warn[a-z]* +replacing the results of 2 inputs, since the config has changed"));
  EXPECT_THAT(results(), ElementsAre(Pair("a", 3), Pair("b", 2)));
  EXPECT_FALSE(fs::exists(folder / "out/a/stats.csv"));

  write("out/a/stats.csv", "mine too");
  EXPECT_THAT(expect(1, "camlane batch c.yaml in -o out").err, HasSubstr("camlane did not write it"));
  EXPECT_EQ(read("out/a/stats.csv"), "mine too");
  EXPECT_EQ(read("out/a/frames/mine.txt"), "my notes");
}

TEST_F(Batch, KeepsTheResultsOfAnotherVideoAtTheSamePath) {
  add_clip("in/a.y4m", 3);
  expect(0, "camlane batch c.yaml in -o out");
  write("out/a/mine.txt", "my notes");
  add_clip("in/a.y4m", 4);
  add_clip("in/a.earlier-1.y4m", 1);
  EXPECT_THAT(expect(0, "camlane batch c.yaml in -o out").err,
              ::testing::ContainsRegex("warn[a-z]* +in/a.y4m: .* kept as a.earlier-1/"));
  EXPECT_EQ(read("out/a.earlier-1/mine.txt"), "my notes");

  // The second camera's video counts too.
  write("c.yaml", R"(backend: cpu
cameras: [{name: front, uri: "test://"}, {name: side, uri: side.y4m}]
outputs: ["frames/{camera}.jsonl"]
)");
  for (const int frames : {2, 5}) {
    add_clip("side.y4m", frames);
    EXPECT_EQ(inputs_done_by("in/a.y4m -o out"), 1);
  }
  // Its summary is of a batch that "a" is no input of.
  EXPECT_EQ(inputs_done_by("in/a.earlier-1.y4m -o out --overwrite"), 1);
  EXPECT_EQ(count_of(read("out/a.earlier-3/frames/side.jsonl"), "\n"), 2);
  EXPECT_THAT(results(), ElementsAre(Pair("a", 4), Pair("a.earlier-1", 3), Pair("a.earlier-2", 4),
                                     Pair("a.earlier-3", 4), Pair("a_earlier-1", 1)));
  EXPECT_THAT(read("out/summary.json"), Not(HasSubstr("\"a.earlier")));
}

TEST_F(Batch, PutsBackOrClearsUpWhatAKillLeftAside) {
  add_clip("a.y4m", 3);
  expect(0, "camlane batch c.yaml a.y4m -o out");
  write("out/a/mine.txt", "my notes");
  expect(0, "lock=$(echo out/.camlane-batch/*.lock) && mv out/a ${lock%.lock}.old");
  EXPECT_EQ(inputs_done_by("a.y4m -o out --overwrite"), 1);
  EXPECT_EQ(read("out/a/mine.txt"), "my notes");
  expect(0, "lock=$(echo out/.camlane-batch/*.lock) && cp -r out/a ${lock%.lock}.new");
  EXPECT_EQ(inputs_done_by("a.y4m -o out"), 0);
  EXPECT_EQ(files_in("out/.camlane-batch").size(), 1);
}

TEST_F(Batch, InputsOfOneNameDoNotCollideAndKeepTheirNames) {
  add_clip("in/monday/cam.y4m", 1);
  write("out/theirs/notes.txt", "not camlane's");
  expect(0, "camlane batch c.yaml in -o out");
  add_clip("in/tuesday/cam.y4m", 2);
  add_clip("in/one/day/clip.y4m", 3);
  add_clip("in/two/day/clip.y4m", 4);
  add_clip("in/theirs.y4m", 5);
  add_clip("in/summary.json.y4m", 6);
  add_clip("in/{camera} ${HOME}\"\n\xE9.y4m", 7);
  add_clip("in/" + std::string(250, 'x') + ".y4m", 8);
  EXPECT_EQ(inputs_done_by("in -o out"), 7);
  const auto named_by_digest = Pair(::testing::MatchesRegex("day-clip-[0-9a-f]{8}"), ::testing::AnyOf(3, 4));
  EXPECT_THAT(results(), ElementsAre(Pair("cam", 1), named_by_digest, named_by_digest,
                                     Pair("in-summary.json", 6), Pair("in-theirs", 5), Pair("tuesday-cam", 2),
                                     Pair(std::string(110, 'x'), 8), Pair("{camera} ${HOME}\"\n\xE9", 7)));
  EXPECT_EQ(files_in("out/theirs").size(), 1);
  EXPECT_EQ(inputs_done_by("in -o out"), 0);
  EXPECT_EQ(inputs_done_by("in/two/day/clip.y4m -o out"), 0);
}

TEST_F(Batch, ShardsAtOnceGiveWhatOneBatchGives) {
  for (int clip = 1; clip <= 7; ++clip) add_clip("in/" + std::to_string(clip) + "/cam.y4m", clip);
  EXPECT_EQ(inputs_done_by("in -o whole"), 7);
  EXPECT_EQ(inputs_done_by("in -o out --shard 0/4"), 2);
  EXPECT_EQ(report("out/summary.json")["unfinished"].size(), 5);
  const auto second = start("camlane batch c.yaml in -o out --shard 1/4");
  const auto third = start("camlane batch c.yaml in/7 in -o out --shard 2/4");
  EXPECT_EQ(inputs_done_by("in -o out --shard 3/4"), 1);
  EXPECT_EQ(count_of(second->wait().err + third->wait().err, " s, to "), 4);
  EXPECT_EQ(results(), results("whole"));
  EXPECT_EQ(report("out/summary.json"), report("whole/summary.json"));
  EXPECT_EQ(inputs_done_by("in -o empty --shard 8/9"), 0);
}

TEST_F(Batch, NeverTakesResultsForInputsUnlessAsked) {
  add_clip("in/a.y4m", 3);
  fs::create_directory_symlink("..", folder / "in/loop");
  const std::string to_video = " --output v.mkv";
  EXPECT_EQ(inputs_done_by("in -o in/out" + to_video), 1);
  EXPECT_EQ(inputs_done_by("in in/out in/out/a/v.mkv -o in/out" + to_video), 0);
  EXPECT_EQ(inputs_done_by("in -o in" + to_video), 1);
  EXPECT_EQ(inputs_done_by("in -o in" + to_video), 0);
  EXPECT_EQ(inputs_done_by("in/out -o second"), 1);
  EXPECT_THAT(results("second"), ElementsAre(Pair("v", 3)));
}

TEST_F(Batch, ARunFeedsEveryCameraAndItsResultsOutliveItsPruning) {
  write("rig.yaml", "backend: cpu\ncameras: [{name: front, " + kSmallCamera + "}, {name: back, " +
                        kSmallCamera +
                        "}]\nrecord: {dir: rec, segment_s: 0.1}\noutputs: ['frames/{camera}.jsonl']");
  for (const std::string frames : {"130", "5"}) {
    expect(
        0,
        "camlane run rig.yaml --set cameras.0.live=false --set cameras.1.live=false --output null --frames " +
            frames);
  }
  add_clip("rec/stray.y4m", 2);
  EXPECT_THAT(expect(1, "camlane batch rig.yaml rec -o out").err, HasSubstr("feeds only the first camera"));
  ASSERT_THAT(results(), ElementsAre(Pair(::testing::StartsWith("000001_"), 130), Pair(::testing::_, 5)));
  const std::string run = results().begin()->first;
  EXPECT_EQ(count_of(read("out/" + run + "/frames/back.jsonl"), "\n"), 130);
  const auto segments = files_in("rec/" + run + "/front");
  ASSERT_GT(segments.size(), 2);
  const std::string again = "camlane batch rig.yaml rec/0* -o out";
  const std::string index = "rec/" + run + "/index.jsonl";
  const auto grow = [&] { write(index, read(index) + "\n"); };

  grow();
  EXPECT_THAT(expect(0, again).err,
              HasSubstr("replacing the results of 1 input, since the input has changed"));
  fs::remove(segments[0]);
  EXPECT_THAT(expect(0, again).err, HasSubstr("2 of 2 inputs are done already"));
  EXPECT_EQ(results().size(), 2);
  grow();
  EXPECT_THAT(expect(0, again).err,
              AllOf(HasSubstr("kept as " + run + ".earlier-1/"), Not(HasSubstr("deleted"))));
  EXPECT_EQ(results().at(run + ".earlier-1"), 130);
  const int after_pruning = results().at(run);
  EXPECT_LT(after_pruning, 130);

  fs::remove(segments[1]);
  expect(0, again + " --set stages=[flip]");
  EXPECT_EQ(results().size(), 4);
  EXPECT_EQ(results().at(run + ".earlier-2"), after_pruning);
  EXPECT_LT(results().at(run), after_pruning);
}

TEST_F(Batch, RunsAPluginAndGivesEachInputItsOwnLog) {
  add_clip("in/a.y4m", 3);
  add_clip("in/b.y4m", 4);
  fs::copy(program_folder() / "libtest-plugin.so", folder / "libmine.so");
  write("c.yaml", "plugins: [libmine.so]\nlog: {file: run.log}\n" + read("c.yaml"));
  EXPECT_EQ(inputs_done_by("in -o out --set 'stages=[{type: detect, model: corner, width: 16, height: 16}]'"),
            2);
  EXPECT_EQ(count_of(read("out/b/frames/front.jsonl"), "plugin's"), 4);
  EXPECT_EQ(count_of(read("out/a/run.log"), "summary:"), 1);
  EXPECT_FALSE(fs::exists(folder / "run.log"));
}

TEST_F(Batch, RefusesWhatNoInputCouldDoAndWritesNothing) {
  add_clip("in/a.y4m", 3);
  write("none/notes.txt", "");
  write("theirs/summary.json", "{}");
  expect(0, "mkfifo pipe");
  for (const auto& [flags, cause] : std::map<std::string, std::string>{
           {"in -o out --output ../all.mp4", "every input would write"},
           {"in -o out --set stages.stats.file=$PWD/all.csv", "every input would write"},
           {"in -o out --output rtsp://127.0.0.1:" + free_port() + "/all", "would share this output"},
           {"in -o out --set web.listen=127.0.0.1:" + free_port(), "no live page"},
           {"in -o out --set 'stages=[{type: detect, model: x, width: 8, height: 8}]'", "no detector"},
           {"in -o out --set 'cameras=[{uri: x}, {uri: in/a.y4m, loop: true}]'", "it loops"},
           {"in -o out --set 'cameras=[{uri: x}, {uri: \"test://\", live: false}]'", "might never end"},
           {"in -o out --set 'cameras=[{uri: x}, {uri: pipe}]'", "might never end"},
           {"in -o out --shard 2/2", "--shard takes I/N"},
           {"in -o out --gpus 0", "no meaning on the cpu backend"},
           {"in -o theirs", "is not a batch's"},
           {"in -o c.yaml", "is not a folder"},
           {"none -o out", "no video file"}}) {
    EXPECT_THAT(expect(2, "camlane batch c.yaml " + flags).err, HasSubstr(cause)) << flags;
    EXPECT_FALSE(fs::exists(folder / "out")) << flags;
  }
}

using BatchOnBackends = OnBackends;

/// On a GPU, later inputs get the buffers and decoder sessions of earlier ones.
TEST_P(BatchOnBackends, GivesThePixelsOfAReplay) {
  write("c.yaml", R"(cameras: [{uri: "test://", live: false}]
stages: [{type: rgba}, {type: bilateral, diameter: 3}]
outputs: [frames.rgba]
)");
  for (int clip = 0; clip < 4; ++clip) {
    const std::string name = std::to_string(clip);
    expect(0, camlane("run c.yaml --output in/" + name + ".mp4 --frames " + std::to_string(8 + clip) +
                      " --set cameras.0.height=144 --set cameras.0.width=" + (clip == 2 ? "192" : "160") +
                      (clip % 2 == 1 ? " --set stages=[flip]" : "")));
  }
  expect(0, "camlane batch c.yaml in -o out --jobs 1 --backend " + GetParam());
  for (const std::string name : {"1", "3"}) {
    expect(0, camlane("replay c.yaml in/" + name + ".mp4"));
    EXPECT_TRUE(read("out/" + name + "/frames.rgba") == read("frames.rgba")) << name;
    EXPECT_EQ(report("out/" + name + "/report.json")["cameras"][0]["decoder"],
              report()["cameras"][0]["decoder"]);
  }
}

ON_BOTH_BACKENDS(BatchOnBackends);

}  // namespace
}  // namespace camlane::tests
