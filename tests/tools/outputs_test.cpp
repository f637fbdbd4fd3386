#include <csignal>
#include <sstream>

#include "tests/support/media.hpp"

namespace camlane::tests {

namespace {

class Outputs : public Workspace {
 protected:
  void SetUp() override {
    write("c.yaml", "backend: cpu\nlog: {interval: 0.2}\ncameras: [{name: a, " + kQuickCamera + "}]");
    write("live.yaml", "backend: cpu\nlog: {interval: 0.2}\ncameras: [{name: a, " + kSmallCamera + "}]");
    NEEDS_PROGRAM("ffprobe")
  }
};

TEST_F(Outputs, OddAndTinySizesWorkInAllOfThem) {
  for (const cv::Size size : {cv::Size(161, 121), cv::Size(1, 1), cv::Size(35, 3)}) {
    SCOPED_TRACE(size);
    const cv::Mat flat(size, CV_8UC3, cv::Scalar(40, 120, 200));
    cv::imwrite(folder / "in.png", flat);
    expect(
        0,
        "camlane replay c.yaml in.png --overwrite --set 'outputs=[o.mp4, o.mkv, o.ts, {uri: h265.mp4, codec: "
        "h265}, o.png, o.jpg, o.rgba, \"gst:video/x-raw,format=RGBA ! filesink location={camera}.raw\"]'");
    for (const std::string video : {"o.mp4", "o.mkv", "o.ts", "h265.mp4"}) {
      expect(0,
             "ffmpeg -v error -y -i " + video + " -vsync 0 -sws_flags accurate_rnd+full_chroma_int back.png");
      const cv::Mat back = picture_at(folder / "back.png");
      if (size.height > 100) {
        EXPECT_EQ(back.size(), size + cv::Size(1, 1)) << video;
      }
      EXPECT_LE(difference(back, cv::Mat(back.size(), CV_8UC3, cv::Scalar(40, 120, 200))), 4) << video;
    }
    EXPECT_EQ(difference(picture_at(folder / "o.png"), flat), 0);
    EXPECT_LE(difference(picture_at(folder / "o.jpg"), flat), 2);
    EXPECT_EQ(read("o.rgba").size(), 4 * size.area());
    EXPECT_EQ(read("a.raw"), read("o.rgba"));
  }
}

TEST_F(Outputs, SegmentsHoldEveryFrameAndMaxGbCountsAcrossRuns) {
  expect(0,
         "camlane run c.yaml --frames 100 --output 'all/{camera}_{segment}.mp4' --set outputs.0.segment_s=1");
  std::vector<int> counts;
  for (const fs::path& file : files_in("all")) counts.push_back(probe(file)["frames"]);
  EXPECT_THAT(counts, ::testing::ElementsAre(30, 30, 30, 10));

  const fs::path foreign = write("kept/holiday.mp4", std::string(200'000, 'x'));
  const double limit = 2.5 * static_cast<double>(fs::file_size(files_in("all")[1]));
  for (int run = 0; run < 2; ++run)
    expect(0,
           "camlane run c.yaml --frames 120 --output 'kept/{run}/{segment}.mp4' --set outputs.0.segment_s=1 "
           "--set outputs.0.max_gb=" +
               json(limit / 1e9).dump());
  double total = 0;
  for (const fs::path& file : files_in("kept")) {
    if (file == foreign) continue;
    EXPECT_THAT(file.string(), HasSubstr("kept/000002_"));
    total += static_cast<double>(fs::file_size(file));
  }
  EXPECT_THAT(total, ::testing::AllOf(::testing::Gt(0), ::testing::Le(limit)));
  EXPECT_TRUE(fs::exists(foreign));
}

TEST_F(Outputs, TimeInAPlainFileCountsFrom1970AndASecondReplayIsRefused) {
  expect(0, "camlane run c.yaml --frames 4 --set cameras.0.fps=2 --output in.mkv");
  const std::string replay = "camlane replay c.yaml in.mkv --output 'out/{time}.jpg'";
  write("out/19700101.jpg", "not one of its names");
  expect(0, replay);
  EXPECT_THAT(expect(2, replay).err, HasSubstr("exists already"));
  expect(0, replay + " --overwrite");
  EXPECT_EQ(sh("LC_ALL=C ls out").out,
            "19700101.jpg\n19700101T000000.000Z.jpg\n19700101T000000.500Z.jpg\n19700101T000001.000Z.jpg\n"
            "19700101T000001.500Z.jpg\n");
}

TEST_F(Outputs, TimeIsWhenARecordedFrameWasTaken) {
  const fs::path run =
      files_in(source_folder() / "tests/released/612e006/recordings")[0].parent_path().parent_path();
  expect(0, "camlane replay c.yaml " + in_quotes(run) +
                " --set cameras.0.name=front --set 'outputs=[\"p/{time}.png\", \"v/{time}.mp4\", "
                "\"{time}.jsonl\"]'");
  const std::vector<fs::path> pictures = files_in("p");
  ASSERT_EQ(pictures.size(), 6);
  const std::string first = pictures[0].stem();
  EXPECT_EQ(probe(folder / "v" / (first + ".mp4"))["frames"], 6);
  std::istringstream lines(read(first + ".jsonl"));
  for (const fs::path& picture : pictures) {
    json line;
    lines >> line;
    std::string utc = line["utc"];
    std::erase_if(utc, [](char letter) { return letter == '-' || letter == ':'; });
    EXPECT_EQ(picture.stem(), utc);
  }
}

TEST_F(Outputs, LiveTimesFollowTheClockAndMaxGbCountsThemAcrossRuns) {
  const std::string run =
      "camlane run live.yaml --frames 12 --set 'outputs=[{uri: \"out/{time}.mkv\", segment_s: 0.2, max_gb: ";
  expect(0, run + "1}]'");
  EXPECT_GE(files_in("out").size(), 2);
  const std::string now = "date -u +%Y%m%dT%H%M%S.%3NZ";
  const std::string before = sh(now).out;
  expect(0, run + "0.000001}]'");
  const std::vector<fs::path> kept = files_in("out");
  ASSERT_EQ(kept.size(), 1);
  EXPECT_THAT(kept[0].stem().string(), ::testing::AllOf(::testing::Gt(before), ::testing::Lt(sh(now).out)));
}

TEST_F(Outputs, AFragmentNeverWritesOverAnInputOrItsOwnWork) {
  expect(0, "camlane run c.yaml --frames 3 --output in.mp4");
  EXPECT_THAT(expect(2, "camlane replay c.yaml in.mp4 --output 'gst:filesink location=in.mp4'").err,
              HasSubstr("is an input"));
  EXPECT_THAT(expect(2, "camlane replay c.yaml in.mp4 --set log.file=in.mp4").err, HasSubstr("is an input"));
  expect(1,
         "camlane run live.yaml --duration 4 --output 'gst:video/x-raw,format=RGBA ! identity "
         "error-after=3 ! filesink location=o.raw'");
  EXPECT_GT(read("o.raw").size(), 2 * 96 * 64 * 4) << "each try writes two frames";
}

TEST_F(Outputs, OneThatWasGivenFramesAndWroteNoneFails) {
  const std::string lose_all = "identity drop-probability=1";
  const auto never_ends = start(
      "camlane run c.yaml --frames 20 --output 'gst:valve drop=true ! filesink async=false location=v.raw'");
  for (const std::string& fragment : {lose_all + " ! filesink location=o.raw",
                                      "x264enc ! " + lose_all + " ! matroskamux ! filesink location=o.mkv",
                                      "tee name=t ! queue ! fakesink t. ! queue ! " + lose_all +
                                          " ! filesink async=false location=t.raw"}) {
    EXPECT_THAT(expect(1, "camlane run c.yaml --frames 20 --output 'gst:" + fragment + "'").err,
                HasSubstr("it was given 20 frames, and wrote none"));
  }
  const auto endless = start("camlane run c.yaml --output 'gst:" + lose_all + " ! fakesink'");
  EXPECT_TRUE(endless->logs("and wrote none"));
  expect(0,
         "camlane run c.yaml --frames 20 --output 'gst:x264enc ! h264parse ! splitmuxsink "
         "location=split%d.mp4'");
  EXPECT_EQ(probe(folder / "split0.mp4")["frames"], 20);
  EXPECT_EQ(never_ends->wait().status, 1);
}

TEST_F(Outputs, AfterSigkillEveryFilePlaysAndLacksAtMostTwoSeconds) {
  const auto running =
      start("camlane run live.yaml --output o.mp4 --output o.mkv --output o.ts --output o.rgba");
  constexpr std::uintmax_t kFrameBytes = std::uintmax_t{96} * 64 * 4;
  ASSERT_TRUE(eventually(
      [&] { return fs::exists(folder / "o.rgba") && fs::file_size(folder / "o.rgba") > 100 * kFrameBytes; }));
  running->signal(SIGKILL);
  running->wait();
  for (const char* name : {"o.mp4", "o.mkv", "o.ts"})
    EXPECT_GE(probe(folder / name)["frames"], fs::file_size(folder / "o.rgba") / kFrameBytes - 60) << name;
}

TEST_F(Outputs, AFullDiskIsReportedAndTheRestGoOn) {
  fs::create_symlink("/dev/full", folder / "full.mkv");
  const Outcome outcome = expect(1, "camlane run c.yaml --frames 90 --output full.mkv --output fine.mkv");
  EXPECT_THAT(outcome.err, HasSubstr("the disk is full"));
  EXPECT_EQ(probe(folder / "fine.mkv")["frames"], 90);
}

TEST_F(Outputs, ALiveRunRetriesInANewFileAndKeepsWhatWasWritten) {
  const auto running = start(
      "bash -c 'ulimit -f 30; exec camlane run live.yaml --log-level warn --output out/o.mp4 --output null "
      "--report r.json'");
  ASSERT_TRUE(eventually([&] { return files_in("out").size() >= 2; }));
  EXPECT_EQ(running->interrupt().status, 1);
  EXPECT_GT(probe(folder / "out/o.mp4")["frames"], 10);
  EXPECT_EQ(report()["outputs"][1]["frames"], report()["cameras"][0]["frames_out"]);
}

TEST_F(Outputs, AStalledOneDropsItsOwnFramesAndDoesNotBlockTheExit) {
  expect(0, "mkfifo unread.rgba");
  expect(1, "camlane run live.yaml --frames 45 --output unread.rgba --output null --report r.json");
  EXPECT_GT(report()["outputs"][0]["dropped"]["queue_full"], 20);
  EXPECT_EQ(report()["outputs"][1]["frames"], report()["cameras"][0]["frames_out"]);
}

TEST_F(Outputs, RtspClientsComeAndGo) {
  const std::string address = "rtsp://127.0.0.1:" + free_port();
  const auto running = start("camlane run live.yaml --output '" + address + "/{camera}'");
  ASSERT_TRUE(running->logs("fps at"));
  const auto killed = start("ffmpeg -v info -rtsp_transport tcp -i " + address + "/a -f null -");
  ASSERT_TRUE(killed->logs("96x64"));
  killed->signal(SIGKILL);
  for (const std::string transport : {"tcp", "udp"}) {
    EXPECT_THAT(expect(0, "ffprobe -v error -rtsp_transport " + transport +
                              " -show_entries stream=codec_name,width,height -of csv " + address + "/a")
                    .out,
                HasSubstr("h264,96,64"));
  }
  EXPECT_THAT(expect(2, "camlane run live.yaml --output " + address + "/other").err,
              HasSubstr("cannot listen"));
  EXPECT_EQ(running->interrupt().status, 0);
}

TEST_F(Outputs, DisplayShowsThePicture) {
  NEEDS_PROGRAM("Xvfb")
  const auto screen = start("Xvfb -displayfd 3 -screen 0 320x240x24 -nolisten tcp 3>display");
  ASSERT_TRUE(eventually([&] { return read("display").ends_with('\n'); })) << screen->log();
  const std::string display = ":" + std::to_string(std::stoi(read("display")));
  cv::imwrite(folder / "in.png", cv::Mat(240, 320, CV_8UC3, cv::Scalar(40, 120, 200)));
  const auto running =
      start("env DISPLAY=" + display +
            " camlane run c.yaml --set 'cameras=[{uri: in.png, loop: true}]' --output display");
  EXPECT_TRUE(eventually([&] {
    expect(0, "ffmpeg -v error -y -f x11grab -draw_mouse 0 -i " + display + " -frames:v 1 screen.png");
    return cv::norm(picture_at(folder / "screen.png").at<cv::Vec3b>(100, 100), cv::Vec3b(40, 120, 200)) < 6;
  }));
  EXPECT_EQ(running->interrupt().status, 0);
  screen->interrupt();
}

TEST_F(Outputs, FpsThinsEveryKindEvenlyAndVideoStatesThatRate) {
  expect(0,
         "camlane run c.yaml --frames 30 --set 'outputs=[{uri: o.mkv, fps: 10}, {uri: o.rgba, fps: 12}, "
         "{uri: \"p/{frame}.png\", "
         "fps: 5}, {uri: all.mkv, fps: 100}, {uri: \"-\", fps: 7.5}]' > o.y4m");
  EXPECT_EQ(probe(folder / "o.mkv")["r_frame_rate"], "10/1");
  EXPECT_THAT(
      frame_times(folder / "o.mkv"),
      ::testing::Pointwise(::testing::DoubleNear(0.001), {0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}));
  EXPECT_EQ(read("o.rgba").size(), 12 * 96 * 64 * 4);
  EXPECT_EQ(files_in("p").size(), 5);
  EXPECT_EQ(files_in("p").back().filename(), "000024.png");
  EXPECT_EQ(probe(folder / "all.mkv")["frames"], 30);
  EXPECT_EQ(probe(folder / "o.y4m")["r_frame_rate"], "15/2");
  EXPECT_EQ(probe(folder / "o.y4m")["frames"], 8);
}

TEST_F(Outputs, QualityIsLibjpegs) {
  const std::string outputs = "{uri: low.jpg, quality: 20}, usual.jpg, {uri: o.png, quality: 20}";
  EXPECT_THAT(expect(0, "camlane run c.yaml --frames 1 --set 'outputs=[" + outputs + "]'").err,
              HasSubstr("\"quality\" has no effect"));
  for (const auto& [name, quality] : {std::pair{"low.jpg", 20}, {"usual.jpg", 95}}) {
    cv::imwrite(folder / "theirs.jpg", picture_at(folder / "o.png"), {cv::IMWRITE_JPEG_QUALITY, quality});
    EXPECT_GT(cv::PSNR(picture_at(folder / name), picture_at(folder / "theirs.jpg")), 50) << name;
  }
}

TEST_F(Outputs, Y4mOnStandardOutputIsWhatFfmpegReads) {
  expect(0,
         "camlane run c.yaml --frames 5 --set cameras.a.fps=29.97003 --output - --output 'p/{frame}.png' | "
         "tee o.y4m | "
         "ffmpeg -v error -i - -sws_flags accurate_rnd+full_chroma_int back%d.png");
  EXPECT_EQ(probe(folder / "o.y4m")["r_frame_rate"], "30000/1001");
  EXPECT_EQ(probe(folder / "o.y4m")["frames"], 5);
  EXPECT_GT(blurred_psnr(picture_at(folder / "back5.png"), picture_at(folder / "p/000004.png")), 38);
  EXPECT_THAT(expect(2, "camlane run c.yaml --output - --set 'cameras=[\"test://\", \"test://\"]'").err,
              HasSubstr("only one feed"));
  for (const std::string flags :
       {"--report /dev/stdout > x", "--trace x > x", "--overwrite --output x.rgba > x.rgba"})
    EXPECT_THAT(expect(2, "camlane run c.yaml --frames 1 --output - " + flags).err,
                HasSubstr("is standard output"));
  EXPECT_THAT(expect(2, "camlane replay c.yaml o.y4m --output - >> o.y4m").err, HasSubstr("is an input"));
}

TEST_F(Outputs, AReaderOfStandardOutputThatLeavesOrHangsEndsTheRunAsAFailure) {
  for (const std::string config : {"c.yaml", "live.yaml"}) {
    const Outcome outcome =
        expect(0, "{ camlane run " + config + " --output -; echo $? > status; } | head -c 20000 > /dev/null");
    EXPECT_EQ(read("status"), "1\n");
    EXPECT_THAT(outcome.err, HasSubstr("cannot write standard output: Broken pipe"));
  }
  expect(0, "mkfifo pipe");
  const Outcome outcome =
      expect(1, "camlane run live.yaml --set cameras.a.width=2000 --frames 2 --output - 1<> pipe");
  EXPECT_THAT(outcome.err, HasSubstr("it is stuck"));
}

TEST_F(Outputs, ASlowLiveFileAddsNoSetsToAJoin) {
  expect(0, "camlane run c.yaml --frames 1 --output still.png");
  write("two.yaml",
        "backend: cpu\nstages: [mosaic]\noutputs: [o.jsonl]\nsync: {timeout_ms: 2000}\nx-a: &a {uri: "
        "still.png, loop: true, live: true}\n"
        "cameras: [{<<: *a}, {<<: *a, fps: 10}]");
  expect(0, "camlane run two.yaml --duration 1 --report r.json");
  std::istringstream lines(read("o.jsonl"));
  double before = -1;
  for (std::string line; std::getline(lines, line);) {
    const double time = json::parse(line)["time_s"];
    EXPECT_GT(time - std::exchange(before, time), 0.03) << time;
  }
  EXPECT_GE(before, 0);
}

TEST_F(Outputs, ALiveFileKeepsItsPaceAndIsRecordedAsItIs) {
  expect(0, "camlane run c.yaml --frames 12 --output in.mp4 --output 'still.png'");
  write(
      "file.yaml",
      "backend: cpu\ncameras: [{name: a, uri: in.mp4, live: true}]\nrecord: {dir: rec}\noutputs: [o.jsonl]");
  expect(0, "camlane run file.yaml --report r.json");
  EXPECT_EQ(report()["cameras"][0]["frames_received"], 12);
  EXPECT_EQ(report()["recordings"][0]["frames"], 12);
  EXPECT_THAT(read("o.jsonl"), Not(HasSubstr("\"utc\":null")));
  expect(0, "camlane replay file.yaml rec --output null --report r.json");
  EXPECT_EQ(report()["cameras"][0]["frames_out"], 12);
  expect(0,
         "camlane run c.yaml --set 'cameras=[{uri: still.png, loop: true, live: true, fps: 20}]' --duration "
         "0.5 --report r.json");
  EXPECT_LE(report()["cameras"][0]["frames_received"], 20 * report()["wall_s"].get<double>() + 2);
}

}  // namespace

}  // namespace camlane::tests
