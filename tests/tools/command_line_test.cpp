#include <csignal>
#include <iterator>

#include <set>
#include <sstream>
#include "tests/support/media.hpp"

namespace camlane::tests {

namespace {

class CommandLine : public Workspace {
 protected:
  CommandLine() {
    write("c.yaml",
          "backend: cpu\ncameras: [{name: a, " + kQuickCamera + "}, {name: b, " + kQuickCamera +
              "}]\nstages: [rgba, {type: bilateral, name: smooth}]\noutputs: ['out/{camera}.rgba']");
  }
};

TEST_F(CommandLine, EveryExampleConfigLoadsAndCheckWritesNothing) {
  fs::copy(source_folder() / "configs", folder / "configs", fs::copy_options::recursive);
  const std::vector<fs::path> before = files_in(".");
  int checked = 0;
  for (const fs::path& file : files_in("configs")) {
    if (file.parent_path().filename() != "configs") continue;
    EXPECT_THAT(expect(0, "camlane check " + in_quotes(file)).out, HasSubstr("memory for frames"));
    ++checked;
  }
  EXPECT_GE(checked, 7);
  EXPECT_EQ(files_in("."), before);
}

TEST_F(CommandLine, CheckShowsWhatIsPlannedInAndOpensNoLiveCamera) {
  EXPECT_THAT(expect(0, "camlane check c.yaml --set 'stages=[flip]'").out, HasSubstr("rgba (planned in)"));
  const Outcome outcome = expect(
      0, "camlane check c.yaml --set 'cameras=[\"rtsp://u:hunter22@127.0.0.1:" + free_port() + "/cam\"]'");
  EXPECT_THAT(outcome.out, HasSubstr("size unknown"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("hunter22")));
}

TEST_F(CommandLine, TheReferenceAndTheSchemaAreCurrent) {
  EXPECT_EQ(expect(0, "camlane stages --markdown").out, read_file(source_folder() / "docs/reference.md"));
  EXPECT_EQ(json::parse(expect(0, "camlane schema").out),
            json::parse(read_file(source_folder() / "tools/package/camlane.schema.json")));
  EXPECT_THAT(expect(0, "camlane stages bilateral").out, HasSubstr("from 1 to 129"));
}

TEST_F(CommandLine, MistakesAreRefusedBeforeAnythingStarts) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"rnu c.yaml", "did you mean \"run\""},
           {"run absent.yaml", "absent.yaml"},
           {"run c.yaml --frames 0", "--frames"},
           {"run c.yaml --set stages.smooth.sigma_colour=3", "did you mean \"sigma_color\""},
           {"run c.yaml --output out.gif", "cannot tell what to write"},
           {"run c.yaml --output one.mp4", "put {camera} in the path"},
           {"run c.yaml --output 'gst:nosuchsink'", "nosuchsink"},
           {"run c.yaml --report c.yaml", "is an input"},
           {"replay c.yaml c=x.mp4", "no camera \"c\""},
           {"bench bilatral", "did you mean \"bilateral\""}}) {
    EXPECT_THAT(expect(2, "camlane " + arguments).err, HasSubstr(message));
  }
  EXPECT_THAT(expect(2, "CUDA_VISIBLE_DEVICES= camlane run c.yaml --backend cuda").err,
              ::testing::AllOf(HasSubstr("needs a GPU"), HasSubstr("on the cpu or auto backend"),
                               Not(HasSubstr("--backend"))));
  EXPECT_THAT(expect(2, "env -u DISPLAY -u WAYLAND_DISPLAY camlane run c.yaml --output display").err,
              HasSubstr("needs a screen"));
  EXPECT_FALSE(fs::exists(folder / "out"));
}

TEST_F(CommandLine, AutoSaysThatItChoseTheCpu) {
  EXPECT_THAT(expect(0, "CUDA_VISIBLE_DEVICES= camlane run c.yaml --backend auto --frames 1").err,
              ::testing::ContainsRegex("backend: cpu .*no GPU"));
  EXPECT_EQ(expect(0, "camlane run c.yaml --frames 1 --overwrite --log-level warn").err, "");
}

TEST_F(CommandLine, FilesAreNotOverwrittenUnaskedAndInputsNever) {
  expect(0, "camlane run c.yaml --frames 2");
  EXPECT_THAT(expect(2, "camlane run c.yaml --frames 1").err, HasSubstr("exists already"));
  EXPECT_EQ(fs::file_size(folder / "out/a.rgba"), 2 * 96 * 64 * 4);
  expect(0, "camlane run c.yaml --frames 1 --overwrite --output '{camera}.png'");
  EXPECT_THAT(expect(2, "camlane replay c.yaml a.png b.png --overwrite --output '{camera}.png'").err,
              HasSubstr("is an input"));
  for (int run = 0; run < 2; ++run)
    expect(0, "camlane run c.yaml --frames 1 --output 'runs/{run}/{camera}.png'");
  EXPECT_EQ(files_in("runs").size(), 4);
}

TEST_F(CommandLine, ADeclaredSizeIsCheckedBeforeTheCameraIsThere) {
  write("c.yaml", "cameras: [{uri: 'rtsp://127.0.0.1:" + free_port() +
                      "/cam', width: 320, height: 240}]\nstages: [{type: crop, width: 400, height: 10}]");
  EXPECT_THAT(expect(2, "camlane run c.yaml --backend cpu --duration 1").err, HasSubstr("320x240"));
}

TEST_F(CommandLine, NaturalMistakesAreNotPassedOver) {
  write("one.yaml", "cameras: [{" + kQuickCamera + "}]");
  expect(0, "camlane run one.yaml --frames 2 --output keep.mp4");
  EXPECT_THAT(expect(2, "camlane run c.yaml --frames 1 --report keep.mp4").err, HasSubstr("is not JSON"));
  EXPECT_THAT(expect(2, "camlane run c.yaml --frames 1 --output 'f/%05d.png'").err,
              HasSubstr("write {frame}"));
  EXPECT_THAT(expect(2, "camlane check c.yaml --set x-mode.width=320").err, HasSubstr("anchors"));
  EXPECT_THAT(expect(1, "camlane replay one.yaml keep.mp4 --start 90").err, HasSubstr("--start"));
}

TEST_F(CommandLine, TheLogGoesToRotatingJsonLines) {
  expect(0,
         "camlane run c.yaml --duration 0.6 --output null --set 'log={interval: 0.05, file: log/camlane.log, "
         "format: json, max_mb: 0.004, files: 3}'");
  ASSERT_EQ(files_in("log").size(), 3);
  std::istringstream lines(read("log/camlane.log"));
  json last;
  for (std::string line; std::getline(lines, line);) last = json::parse(line);
  EXPECT_GT(row_of(last["report"]["stages"], "smooth")["fps"], 0);
}

TEST_F(CommandLine, TheLocaleChangesNothing) {
  NEEDS_PROGRAM("localedef")
  SKIP_UNLESS(sh("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8").status == 0, "the locales package", "CI")
  const std::string run =
      " camlane run c.yaml --overwrite --frames 2 --set 'stages=[{type: bilateral, sigma_color: 7.5}, {type: "
      "stats, file: s.csv}]' --set 'cameras.a.uri=gst:videotestsrc' && cat s.csv";
  EXPECT_EQ(expect(0, "LOCPATH=$PWD LC_ALL=de_DE.UTF-8" + run).out, expect(0, "LC_ALL=C" + run).out);
}

TEST_F(CommandLine, CtrlCFinishesTheOutputsAndASecondQuits) {
  const auto running =
      start("camlane run c.yaml --output '{camera}.mp4' --report r.json --set log.interval=0.1");
  ASSERT_TRUE(running->logs("fps at"));
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("summary"));
  expect(0, "camlane replay c.yaml a.mp4 b.mp4 --output null --report again.json");
  EXPECT_EQ(report("again.json")["outputs"][0]["frames"], report()["outputs"][0]["frames"]);

  const auto stuck = start(
      "camlane run c.yaml --output 'gst:identity sleep-time=60000000 ! fakesink' --set log.interval=0.1");
  ASSERT_TRUE(stuck->logs("fps at"));
  stuck->signal(SIGINT);
  ASSERT_TRUE(stuck->logs("stopping"));
  pause_for(0.1);
  EXPECT_EQ(stuck->interrupt().status, 128 + SIGINT);
}

TEST_F(CommandLine, ACameraThatFailsIsNamedAndTheOtherFinishes) {
  const Outcome outcome = expect(1,
                                 "camlane run c.yaml --frames 20 --report r.json --set "
                                 "'cameras.a.uri=gst:videotestsrc ! identity error-after=6'");
  EXPECT_THAT(outcome.err, HasSubstr("camera \"a\""));
  EXPECT_EQ(report()["cameras"][0]["state"], "failed");
  EXPECT_EQ(report()["cameras"][1]["frames_out"], 20);
}

TEST_F(CommandLine, AReplayShowsProgressOnATerminal) {
  NEEDS_PROGRAM("script")
  EXPECT_THAT(expect(0, "script -qec 'camlane replay c.yaml --realtime --duration 1' /dev/null").out,
              ::testing::ContainsRegex("%, 0:0[0-9] left"));
}

TEST_F(CommandLine, ReplayAndProfileAreSafeOnAProductionConfig) {
  cv::imwrite(folder / "still.png", noise({64, 48}, 1));
  write("p.yaml",
        "cameras: [{name: a, uri: 'rtsp://u:${UNSET_PASSWORD}@camera.example/x'}]\noutputs: "
        "['${UNSET_DISK}/a.mp4']\nrecord: {dir: rec}\nweb: {token: '${UNSET_TOKEN}'}");
  expect(0, "camlane replay p.yaml still.png --output null");
  expect(0, "camlane profile c.yaml --duration 0.1 --set record.dir=rec");
  EXPECT_FALSE(fs::exists(folder / "rec") || fs::exists(folder / "out"));
}

TEST_F(CommandLine, KernelsThatDoNotLoadAreExplainedBeforeTheFirstFrame) {
  NEEDS_GPU()
  // The driver then takes neither the build's machine code nor its PTX.
  const std::string run =
      "CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1 camlane run c.yaml --output null --frames 2";
  EXPECT_THAT(expect(2, run + " --backend cuda").err, HasSubstr("build camlane afresh"));
  EXPECT_THAT(expect(0, run + " --backend auto").err,
              ::testing::AllOf(HasSubstr("build camlane afresh"), HasSubstr("backend: cpu")));
}

TEST_F(CommandLine, InitWritesAConfigThatRuns) {
  expect(0, "camlane init new.yaml && camlane run new.yaml --frames 2");
  EXPECT_EQ(files_in("out").size(), 1);
  expect(2, "camlane init new.yaml");
  EXPECT_THAT(expect(0, "camlane devices").out, HasSubstr("Cameras"));
}

TEST_F(CommandLine, ThePlantedBottleneckIsNamed) {
  const std::string slow = "identity sleep-time=20000";
  for (const auto& [flags, name] : std::vector<std::pair<std::string, std::string>>{
           {"--output null --set 'cameras=[\"gst:videotestsrc ! video/x-raw,width=64,height=48 ! " + slow +
                "\"]'",
            "decode"},
           {"--output null --set stages.smooth.diameter=61", "smooth"},
           {"--output 'gst:" + slow + " ! fakesink'", "output"}}) {
    expect(0, "camlane run c.yaml --frames 25 --report r.json " + flags);
    EXPECT_EQ(report()["bottleneck"], name);
  }
}

class Measuring : public OnBackends {
 protected:
  Measuring() {
    write("c.yaml", "cameras: [{name: a, " + kQuickCamera + "}, {name: b, " + kQuickCamera +
                        "}]\nstages: [rgba, {type: bilateral, name: smooth}]\noutputs: [null]");
  }
};
ON_BOTH_BACKENDS(Measuring);

TEST_P(Measuring, TheReportAndTheTraceCountEveryFrame) {
  expect(0, camlane("run c.yaml --frames 50 --trace t.json"));
  const json figures = report();
  EXPECT_EQ(figures["backend"], GetParam());
  EXPECT_NEAR(figures["fps"].get<double>() * figures["wall_s"].get<double>(), 100, 0.01);
  std::map<std::string, int> spans;
  const json trace = report("t.json");
  for (const json& event : trace["traceEvents"]) spans[event["name"]] += event["ph"] == "X" ? 1 : 0;
  std::set<int> streams;
  for (const json& stage : figures["stages"]) {
    EXPECT_EQ(stage["frames"], 100) << stage;
    EXPECT_EQ(spans[stage["name"]], 100) << stage;
    if (!stage["stream"].is_null()) streams.insert(stage["stream"].get<int>());
  }
  EXPECT_EQ(streams.size(), on_gpu() ? 4 : 2);
  EXPECT_GT(row_of(figures["stages"], "smooth")["time_ms"]["p50"], 0);
}

TEST_P(Measuring, ProfileStandsInForAbsentCamerasAndRepeatsThem) {
  const Outcome outcome = expect(
      0,
      camlane("profile c.yaml --duration 0.3 --cameras 5 --output 'out/{camera}.mp4' --set "
              "'cameras.a={name: a, width: 320, height: 240, fps: 15, codec: h264, uri: \"rtsp://127.0.0.1:" +
              free_port() + "/cam\"}'"));
  for (const char* words : {"overlapped", "serial", "bottleneck: ", "such cameras", "CPU: ", "memory: "})
    EXPECT_THAT(outcome.out, HasSubstr(words));
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("\"a\" is absent, so .* stands in for it .*refused"));
  for (const char* words : {" error ", " warn", "keeps its own"})
    EXPECT_THAT(outcome.err, Not(HasSubstr(words)));
  EXPECT_EQ(report()["cameras"].size(), 5);
  EXPECT_EQ(report()["cameras"][0]["decoder"], on_gpu() ? "nvh264dec" : "avdec_h264");
  EXPECT_GT(report()["profile"]["serial_fps"], 0);
  EXPECT_FALSE(fs::exists(folder / "out"));
}

TEST_P(Measuring, ProfileRepeatsWholeRigsWithTheirJoinsAndWhatFollows) {
  fs::copy(source_folder() / "tests/released/612e006", folder / "old", fs::copy_options::recursive);
  const Outcome outcome = expect(
      0, camlane("profile old/config.yaml --cameras 11 --frames 4 --set 'outputs=[{name: views, uri: null, "
                 "cameras: [surround]}, {name: sums, uri: null, from: gray}, {name: grids, uri: "
                 "\"rtsp://127.0.0.1:" +
                 free_port() + "/grid\", from: mosaic}]'"));
  EXPECT_THAT(outcome.out, HasSubstr("3 whole rigs: 12 in place of 11"));
  const json figures = report();
  EXPECT_EQ(figures["cameras"].size(), 12);
  const int held = figures["profile"]["cameras_held"];
  EXPECT_EQ(held % 4, 0);
  EXPECT_THAT(outcome.out,
              ::testing::ContainsRegex("capacity: " + std::to_string(held / 4) + " such rigs? of 4 cameras"));
  for (const std::string join : {"surround", "add", "mosaic"}) {
    for (const char* copy : {"", "#2", "#3"})
      EXPECT_EQ(row_of(figures["stages"], join + copy)["frames"], 4) << join << copy;
  }
  for (const char* once_a_rig : {"flip", "gray", "views", "sums", "grids"})
    EXPECT_EQ(row_of(figures["stages"], once_a_rig)["frames"], 12) << once_a_rig;
  EXPECT_THAT(expect(2, camlane("profile old/config.yaml --cameras 3")).err, HasSubstr("for the config's 4"));
}

TEST_F(CommandLine, ProfileRefusesANamedPipeBesideItsConfig) {
  write("site/p.yaml", "cameras: [p.y4m]");
  EXPECT_THAT(expect(2, "mkfifo site/p.y4m && camlane profile site/p.yaml").err,
              HasSubstr("a pipe cannot do"));
}

TEST_F(CommandLine, CompletionOffersEveryBenchmark) {
  const auto words_after = [](const std::string& mark, const std::string& text) {
    const std::size_t start = text.find(mark) + mark.size();
    std::string list = text.substr(start, text.find_first_of("\"\n", start) - start);
    std::erase(list, ',');
    std::istringstream words(list);
    return std::set<std::string>(std::istream_iterator<std::string>(words), {});
  };
  EXPECT_EQ(words_after("*:bench:*) words=\"", read_file(source_folder() / "tools/package/camlane.bash")),
            words_after("use one of: ", expect(2, "camlane bench nosuch").err));
}

TEST_F(CommandLine, RequireRealtimeFailsIfOneCameraIsTooSlow) {
  const std::string profile = "camlane profile c.yaml --frames 3 --report r.json --set cameras.a.fps=0.1 ";
  expect(0, profile + "--set cameras.b.fps=0.1 --require-realtime");
  EXPECT_EQ(report()["profile"]["realtime"], true);
  const std::string slow = profile + "--set cameras.b.fps=1000 --set stages.smooth.diameter=81 ";
  EXPECT_THAT(expect(1, slow + "--require-realtime").err,
              ::testing::AllOf(::testing::ContainsRegex("\"b\" reaches [0-9.]+ of its 1000 fps"),
                               Not(HasSubstr("\"a\""))));
  EXPECT_EQ(report()["errors"].size(), 1);
  EXPECT_THAT(expect(0, slow).out, HasSubstr("real time: no"));
  EXPECT_EQ(report()["profile"]["realtime"], false);
}

TEST_F(CommandLine, CompareMatchesRowsByNameAndReadsAReleasedReport) {
  using ::testing::ContainsRegex;
  fs::copy(source_folder() / "tests/released/612e006/report.json", folder / "old.json");
  json changed = report("old.json");
  changed["fps"] = changed["fps"].get<double>() / 2;
  changed["cameras"][0]["dropped"] = {{"late", 3}, {"queue_full", 4}};
  changed["stages"][2]["time_ms"]["p50"] = 1.5 * changed["stages"][2]["time_ms"]["p50"].get<double>();
  changed["stages"][3]["name"] = "new\033";
  std::reverse(changed["stages"].begin(), changed["stages"].end());
  write("new.json", "\xEF\xBB\xBF" + changed.dump() + "\r\n");
  const std::string out = expect(0, "camlane compare old.json new.json").out;
  EXPECT_THAT(out, ContainsRegex("fps +240.1 +120.1 +-50.0%"));
  EXPECT_THAT(out, ContainsRegex("front [^\n]* 0 +7\n"));
  EXPECT_THAT(out, ContainsRegex("smooth [^\n]* 0.066 +0.099 +.50.0%"));
  EXPECT_THAT(out, ::testing::AllOf(HasSubstr("flip (only A)"), HasSubstr("new? (only B)")));
  expect(0, "camlane run c.yaml --frames 2 --report r.json");
  EXPECT_THAT(expect(0, "camlane compare old.json r.json").out, HasSubstr("a (only B)"));
}

TEST_F(CommandLine, CompareSaysWhyAFileIsNoReport) {
  const fs::path released = source_folder() / "tests/released/612e006";
  const std::string whole = read_file(released / "report.json");
  json nameless = json::parse(whole);
  nameless["stages"][1] = 7;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {read_file(released / "bench.json"), "from `camlane bench`"},
           {R"({"traceEvents": []})", "it is a trace"},
           {R"({"version": 2})", "version 2"},
           {std::string(200'000, '[') + std::string(200'000, ']'), "no number \"version\""},
           {nameless.dump(), "its \"stages\" is not a list"},
           {whole.substr(0, 500), "cut short"}}) {
    write("b.json", text);
    const Outcome outcome = expect(2, "camlane compare " + in_quotes(released / "report.json") + " b.json");
    EXPECT_THAT(outcome.err, ::testing::AllOf(HasSubstr("b.json"), HasSubstr(cause)));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(CommandLine, CamerasAndNotFromOrderAMosaicsTiles) {
  for (const int level : {10, 20, 30})
    cv::imwrite(folder / (std::to_string(level) + ".png"), cv::Mat(8, 8, CV_8UC3, cv::Scalar::all(level)));
  const auto tiles_of = [&](const std::string& keys) {
    write(
        "m.yaml",
        "backend: cpu\ncameras: [{name: z, uri: 10.png}, {name: b, uri: 20.png}, {name: c, uri: 30.png}]\n"
        "stages: [{type: add, cameras: [z, c], weights: [1, 1]}, {type: mosaic, columns: 1, labels: false, " +
            keys + "}]\noutputs: [{uri: o.png, cameras: mosaic, overwrite: true}]");
    expect(0, "camlane run m.yaml");
    const cv::Mat grid = picture_at(folder / "o.png", cv::IMREAD_GRAYSCALE);
    std::vector<int> levels;
    for (int y = 4; y < grid.rows; y += 8) levels.push_back(grid.at<std::uint8_t>(y, 4));
    return levels;
  };
  // The cameras as the config lists them, each once for every stage that has it, and then the joins.
  EXPECT_THAT(tiles_of("from: [add, decode]"), ::testing::ElementsAre(10, 20, 20, 30, 40));
  EXPECT_THAT(tiles_of("from: [decode, add], cameras: [add, c, z]"), ::testing::ElementsAre(40, 30, 10));
  EXPECT_THAT(expect(0, "camlane stages mosaic").out, HasSubstr("not `from`"));
}

TEST_P(Measuring, BenchGivesTheColumnsOfWhatIsThere) {
  const json all = json::parse(expect(0, std::string(on_gpu() ? "" : "CUDA_VISIBLE_DEVICES= ") +
                                             "camlane bench flip gray --size 256x256 --json")
                                   .out);
  ASSERT_GE(all["kernels"].size(), 2);
  for (const json& row : all["kernels"]) {
    EXPECT_GT(row["cpu_us"], 0);
    EXPECT_GT(row["opencv_us"], 0);
    EXPECT_EQ(row.contains("kernel_us") && row.contains("upload_pageable_us"), on_gpu());
  }
}

TEST_P(Measuring, BenchTimesTheKernelsThatHaveMapsOrAHistory) {
  const json all = json::parse(expect(0, std::string(on_gpu() ? "" : "CUDA_VISIBLE_DEVICES= ") +
                                             "camlane bench denoise guides surround --size 256x256 --json")
                                   .out);
  EXPECT_EQ(all["kernels"].size(), 4);
  for (const json& row : all["kernels"]) EXPECT_GT(row[on_gpu() ? "kernel_us" : "cpu_us"], 0) << row;
}

TEST_P(Measuring, DoctorGivesChainsAndFixes) {
  const Outcome outcome =
      expect(1, "camlane doctor c.yaml --backend " + GetParam() + " --set cameras.b.uri=/dev/video99");
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("ok +h264 decoder, software: .*libavcodec h264"));
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex(on_gpu() ? "ok +GPU kernels" : "ok +CPU kernels"));
  if (on_gpu()) {
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex("ok +h264 decoder, hardware"));
    return;
  }
  EXPECT_THAT(outcome.out, HasSubstr("/dev/video99 is not plugged in"));
  EXPECT_THAT(outcome.out, HasSubstr("1 of these fail"));
}

TEST_P(Measuring, TooMuchMemoryIsRefusedWithBothAmounts) {
  std::string stages = "rgba";
  for (int i = 0; i < 120; ++i) stages += ", flip";
  write("c.yaml",
        "cameras: [&big {uri: 'test://', width: 16000, height: 16000}, *big, *big, *big, *big, *big, *big, "
        "*big]\nstages: [" +
            stages + "]");
  EXPECT_THAT(expect(2, camlane("run c.yaml")).err,
              ::testing::ContainsRegex("needs [0-9.]+ GB .* has [0-9.]+ [GM]B free"));
}

}  // namespace

}  // namespace camlane::tests
