#include <csignal>

#include <fstream>
#include "tests/support/media.hpp"

namespace camlane::tests {

namespace {

class Live : public OnBackends {
 protected:
  [[nodiscard]] std::unique_ptr<Process> serve(const std::string& at,
                                               const std::string& arguments = "h264 320 240") const {
    std::unique_ptr<Process> camera = start("fake-camera " + at + " " + arguments);
    EXPECT_TRUE(camera->logs("ready")) << camera->log();
    return camera;
  }

  static std::string rtsp(const std::string& at, const std::string& credentials = "") {
    return "'rtsp://" + credentials + "127.0.0.1:" + at + "/cam'";
  }

  static bool logs_times(const Process& process, const std::string& text, int times) {
    return eventually([&] { return count_of(process.log(), text) >= times; });
  }

  void expect_balanced() const {
    const json cameras = report()["cameras"];
    for (const json& camera : cameras) {
      EXPECT_EQ(camera["frames_received"], camera["frames_out"].get<int>() + total_of(camera["dropped"]))
          << camera;
      EXPECT_EQ(camera["in_flight"], 0) << camera;
      EXPECT_EQ(camera["frames_in"], camera["frames_received"]) << camera;
    }
  }

  const std::string port = free_port();
};
ON_BOTH_BACKENDS(Live);

TEST_P(Live, EveryCodecAndTransportGivesThePicture) {
  for (const std::string codec : {"h264", "h265", "mjpeg", "http"}) {
    // Past the source element, HTTP is the MJPEG case again.
    if (codec == "http" && on_gpu()) continue;
    const std::string at = free_port();
    const auto camera = serve(at, codec + " 320 240");
    for (const std::string transport : {"tcp", "udp"}) {
      if (codec == "http" && transport == "udp") continue;
      SCOPED_TRACE(codec + " over " + transport);
      write("c.yaml", "cameras: [{uri: " + (codec == "http" ? "'http://127.0.0.1:" + at + "/'" : rtsp(at)) +
                          ", transport: " + transport + "}]\noutputs: [last.png]");
      expect(0, camlane("run c.yaml --frames 10 --duration 30"));
      EXPECT_EQ(report()["cameras"][0]["frames_in"], 10);
      EXPECT_EQ(report()["cameras"][0]["decoder"].get<std::string>().starts_with("nv"), on_gpu());
      // The row of colour bars has a pure red one.
      cv::Mat red;
      cv::inRange(picture_at(folder / "last.png").row(50), cv::Scalar(0, 0, 225), cv::Scalar(30, 30, 255),
                  red);
      EXPECT_GT(cv::countNonZero(red), 30);
    }
  }
}

TEST_P(Live, AServerThatWeDidNotWriteIsReadToo) {
  SKIP_UNLESS(has_program("mediamtx") && has_program("ffmpeg"), "MediaMTX", "CAMLANE_REQUIRE_MEDIAMTX")
  write("m.yml", "{rtspAddress: '127.0.0.1:" + port +
                     "', rtspTransports: [tcp], rtmp: no, hls: no, webrtc: no, srt: no, paths: {cam: {}}}");
  const auto server = start("bash -c 'exec mediamtx m.yml >&2'");
  ASSERT_TRUE(server->logs("[RTSP]")) << server->log();
  const auto publisher = start(
      "ffmpeg -v error -re -f lavfi -i testsrc2=s=320x240:r=30 -c:v libx264 -g 15 -preset veryfast -pix_fmt "
      "yuv420p -f rtsp -rtsp_transport tcp " +
      rtsp(port));
  write("c.yaml", "cameras: [" + rtsp(port) + "]\nrecord: {dir: rec}\noutputs: [live.rgba]");
  expect(0, camlane("run c.yaml --frames 40 --duration 30"));
  EXPECT_EQ(report()["cameras"][0]["frames_in"], 40);
  expect(0, camlane("replay c.yaml rec --frames 1 --output replayed.rgba"));
  EXPECT_TRUE(read("live.rgba").starts_with(read("replayed.rgba")));
}

TEST_P(Live, APasswordWorksAndShowsNowhere) {
  const std::string password = "Se@c:r/e#t%zz";
  const auto camera = serve(port, "h264 320 240 viewer " + in_quotes(password));
  write("c.yaml", "cameras: [" + rtsp(port, "viewer:${PASSWORD}@") +
                      "]\nrecord: {dir: rec}\nlog: {file: log.txt, level: trace}");
  const Outcome right = expect(0, "GST_DEBUG=rtsp*:7,3 PASSWORD=" + in_quotes(password) + " " +
                                      camlane("run c.yaml --frames 5 --duration 30 --trace t.json"));
  std::string everything = right.out + right.err;
  for (const fs::path& file : files_in(".")) everything += read_file(file);
  for (const char* trace : {"Se@c", "e#t", "dmlld2VyOlNl"})
    EXPECT_EQ(everything.find(trace), std::string::npos) << trace;

  const auto wrong = start("env PASSWORD=Mistaken " + camlane("run c.yaml"));
  EXPECT_TRUE(wrong->logs("wrong password"));
  EXPECT_THAT(wrong->interrupt().err, Not(HasSubstr("Mistaken")));
}

TEST_P(Live, ACameraIsAbsentKilledAndFrozenAndComesBackEachTime) {
  write("c.yaml", "cameras: [{name: gate, uri: " + rtsp(port) + ", timeout_s: 1}, {name: steady, " +
                      kSmallCamera +
                      "}]\nstages: [bilateral]\noutputs: ['{camera}.mkv']\nlog: {interval: 0}");
  const auto running = start(camlane("run c.yaml"));
  ASSERT_TRUE(running->logs("\"gate\" is not there yet"));
  auto camera = serve(port);
  ASSERT_TRUE(running->logs("\"gate\" is live: 320x240"));
  camera.reset();
  ASSERT_TRUE(running->logs("\"gate\" is lost"));
  camera = serve(port, "h264 400 200");
  ASSERT_TRUE(running->logs("\"gate\" is back: 400x200"));
  camera->signal(SIGSTOP);
  ASSERT_TRUE(running->logs("no frames for 1 s"));
  camera->signal(SIGCONT);
  ASSERT_TRUE(logs_times(*running, "\"gate\" is back", 2)) << running->log();
  camera->signal(SIGSTOP);
  EXPECT_EQ(running->interrupt().status, 0) << running->log();
  EXPECT_GE(report()["cameras"][0]["reconnects"], 2);
  EXPECT_EQ(report()["cameras"][1]["reconnects"], 0);
  expect_balanced();
}

TEST_P(Live, AKeyFrameThatComesLateCostsNoLaterFrame) {
  const auto camera = serve(port, "h264-late 320 240");
  write("c.yaml", "cameras: [" + rtsp(port) + "]");
  expect(0, camlane("run c.yaml --frames 100 --duration 20"));
  const json row = report()["cameras"][0];
  EXPECT_EQ(row["frames_in"], 100);
  EXPECT_EQ(row["reconnects"], 0);
  EXPECT_FALSE(row["dropped"].contains("decoder_slow")) << row;
}

TEST_P(Live, ARunThatEndsBeforeTheFirstKeyFrameSaysSoAndFails) {
  const auto camera = serve(port, "h264-never 320 240");
  write("c.yaml", "cameras: [" + rtsp(port) + "]");
  const auto running = start(camlane("run c.yaml"));
  ASSERT_TRUE(running->logs("waiting for its next key frame"));
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("never gave a frame: no key frame came"));
}

TEST_P(Live, ARunThatEndsBeforeAnyFrameOrTimeoutFails) {
  write("c.yaml", "cameras: [{live: true, timeout_s: 30, uri: 'gst:appsrc'}]");
  EXPECT_THAT(expect(1, camlane("run c.yaml --duration 1.5")).err, HasSubstr("never gave a frame"));
}

TEST_P(Live, OverloadDropsTheOldestAndCountsIt) {
  write("c.yaml",
        "cameras: [{uri: 'test://', width: 640, height: 360, fps: 2000}]\nstages: [{type: bilateral, "
        "diameter: " +
            std::string(on_gpu() ? "129" : "15") + "}]\noutputs: [null]");
  const Outcome outcome = expect(0, camlane("run c.yaml --duration 1 --log-level warn"));
  EXPECT_EQ(count_of(outcome.err, "camera \"cam0\" has dropped 30 frames"), 1) << outcome.err;
  const int dropped = report()["cameras"][0]["dropped"]["queue_full"];
  EXPECT_GT(dropped, 100);
  const int at_the_output = report()["outputs"][0]["dropped"].value("queue_full", 0);
  EXPECT_THAT(outcome.err,
              HasSubstr("the run has dropped " + std::to_string(dropped + at_the_output) + " frames"));
  expect_balanced();
}

/// A mosaic's right tile shows colour bars, or the grey hatching of a lost camera.
std::string presence_in(const std::vector<fs::path>& views) {
  std::string spells;
  for (const fs::path& view : views) {
    cv::Mat tile;
    cv::cvtColor(picture_at(view)(cv::Rect(320, 60, 320, 60)), tile, cv::COLOR_BGR2HSV);
    const char state = cv::mean(tile)[1] > 150 && cv::mean(tile)[2] > 150 ? '+' : '-';
    if (!spells.ends_with(state)) spells += state;
  }
  return spells;
}

TEST_P(Live, AnOutageIsMarkedLiveAndInEveryReplayAlike) {
  const std::string other = free_port();
  const auto steady = serve(other);
  auto camera = serve(port);
  write("c.yaml",
        "cameras: [{name: steady, uri: " + rtsp(other) + "}, {name: gate, uri: " + rtsp(port) + R"(}]
stages: [{type: mosaic, width: 640, height: 240}]
outputs: [{uri: "live/{frame}.jpg", every: 3}]
record: {dir: rec, segment_s: 1}
log: {interval: 0})");
  const auto running = start(camlane("run c.yaml"));
  ASSERT_TRUE(running->logs("\"gate\" is live") && running->logs("\"steady\" is live"));
  pause_for(1.5);
  camera.reset();
  pause_for(1.5);
  camera = serve(port);
  ASSERT_TRUE(running->logs("\"gate\" is back"));
  pause_for(2.5);
  running->signal(SIGKILL);
  running->wait();
  EXPECT_THAT(presence_in(files_in("live")), ::testing::EndsWith("+-+"));

  const fs::path index = files_in("rec")[0].parent_path().parent_path() / "index.jsonl";
  EXPECT_THAT(read_file(index), HasSubstr("\"outage\""));
  std::ofstream(index, std::ios::app) << "{\"event\":\"seg";
  for (const std::string name : {"first", "second"})
    expect(0, camlane("replay c.yaml rec --set 'outputs=[{uri: \"" + name + "/{frame}.jpg\", every: 3}, " +
                      name + ".mkv, " + name + ".ts]'"));
  EXPECT_THAT(presence_in(files_in("first")), HasSubstr("+-+"));
  ASSERT_EQ(files_in("first").size(), files_in("second").size());
  for (const fs::path& view : files_in("first"))
    EXPECT_TRUE(read_file(view) == read_file(folder / "second" / view.filename())) << view;
  EXPECT_TRUE(read("first.ts") == read("second.ts"));
}

TEST_P(Live, ARecordingHoldsWhatTheCameraSent) {
  for (const std::string codec : {"h264", "mjpeg"}) {
    const std::string at = free_port();
    const auto camera = serve(at, codec + " 320 240");
    write("c.yaml", "cameras: [{name: gate, uri: " + rtsp(at) + "}, {name: raw, " + kSmallCamera +
                        "}]\nrecord: {dir: " + codec + ", segment_s: 0.5}\noutputs: ['" + codec +
                        "-live/{camera}/{frame}.png']");
    expect(0, camlane("run c.yaml --frames 40 --duration 30"));
    expect(0, camlane("replay c.yaml " + codec + " --frames 40 --output '" + codec +
                      "-again/{camera}/{frame}.png'"));
    EXPECT_EQ(files_in(codec + "-again").size(), 80);
    for (const fs::path& live : files_in(codec + "-live/gate"))
      EXPECT_TRUE(read_file(live) == read_file(folder / (codec + "-again/gate") / live.filename())) << live;
    EXPECT_GT(blurred_psnr(picture_at(files_in(codec + "-live/raw")[0]),
                           picture_at(files_in(codec + "-again/raw")[0])),
              28);
  }
}

TEST_P(Live, ARawRecordingKeepsAnOddSizeAndItsDamageIsReported) {
  write("c.yaml",
        "cameras: [{name: a, uri: 'test://', width: 165, height: 149, live: false}]\nrecord: {dir: rec, "
        "segment_s: 1}");
  expect(0, camlane("run c.yaml --frames 120"));
  expect(0, camlane("replay c.yaml rec --frames 1 --output first.png"));
  EXPECT_EQ(picture_at(folder / "first.png").size(), cv::Size(165, 149));
  const std::vector<fs::path> files = files_in("rec");
  fs::resize_file(files[1], fs::file_size(files[1]) / 2);
  fs::remove(files[2]);
  EXPECT_THAT(expect(1, camlane("replay c.yaml rec")).err,
              ::testing::AllOf(HasSubstr("000001.mkv is damaged"), HasSubstr("000002.mkv")));
}

TEST_P(Live, OpenGroupsLoseNoFrameAtACut) {
  const fs::path clip = from_ffmpeg("open-groups.mp4",
                                    "-f lavfi -i testsrc2=s=160x96:r=30 -frames:v 120 -pix_fmt yuv420p "
                                    "-x264-params keyint=30:open-gop=1:bframes=3:b-adapt=0:scenecut=0");
  SKIP_UNLESS(!clip.empty(), "ffmpeg", "CI")
  write("c.yaml", "cameras: [{uri: " + json(clip).dump() + "}]\nrecord: {dir: rec, segment_s: 0.5}");
  expect(0, camlane("run c.yaml --output 'live/{frame}.png'"));
  EXPECT_GE(files_in("rec").size(), 4);
  expect(0, camlane("replay c.yaml rec --output 'again/{frame}.png'"));
  ASSERT_EQ(files_in("again").size(), 120);
  for (const fs::path& live : files_in("live"))
    EXPECT_TRUE(read_file(live) == read_file(folder / "again" / live.filename())) << live;
  expect(0, camlane("replay c.yaml --start 2 " + in_quotes(clip)));
}

TEST_P(Live, ASlowDecoderDropsAndCounts) {
  if (on_gpu()) return;
  const fs::path picture = folder / "large.jpg";
  cv::imwrite(picture, noise({1600, 1200}, 1), {cv::IMWRITE_JPEG_QUALITY, 30});
  write("c.yaml",
        "cameras: [{live: true, uri: 'gst:multifilesrc location=large.jpg loop=true "
        "caps=image/jpeg,width=1600,height=1200,framerate=30/1'}]");
  expect(0, camlane("run c.yaml --duration 2"));
  EXPECT_GT(report()["cameras"][0]["dropped"]["decoder_slow"], 0);
  expect_balanced();
}

TEST_P(Live, MaxGbRemovesOnlyTheOldestOfItsOwn) {
  write("c.yaml", "cameras: [{" + kQuickCamera + "}]\nrecord: {dir: rec, segment_s: 1, max_gb: 0.00008}");
  const fs::path foreign = write("rec/notes.mkv", "mine");
  for (int run = 0; run < 2; ++run) expect(0, camlane("run c.yaml --frames 300"));
  for (const fs::path& file : files_in("rec"))
    EXPECT_TRUE(file == foreign || file.string().find("rec/000002_") != std::string::npos) << file;
  EXPECT_EQ(read_file(foreign), "mine");
  expect(0, camlane("replay c.yaml rec --output 'left/{frame}.jpg'"));
  EXPECT_LT(files_in("left").size(), 300);
  EXPECT_EQ(files_in("left").back().filename(), "000299.jpg");
}

}  // namespace

}  // namespace camlane::tests
