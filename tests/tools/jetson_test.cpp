// The program as on a Jetson, through the stand-ins for its cameras, decoder and converter. FFmpeg judges.

#include <csignal>

#include "tests/support/numbered_clips.hpp"
#include "tests/support/scripted_cameras.hpp"
#include "tests/support/stand_in_machines.hpp"
#include "tests/support/v4l2_devices.hpp"

namespace camlane::tests {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

std::string shipped_config(const std::string& name) { return in_quotes(source_folder() / "configs" / name); }

/// A picture or a video's first frame as FFmpeg shows it, by its tags.
cv::Mat shown_by_ffmpeg(const fs::path& file) {
  const std::string png =
      Process(
          "/tmp",
          "ffmpeg -v error -i " + in_quotes(file) +
              " -frames:v 1 -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 -c:v png -f image2pipe -")
          .wait()
          .out;
  return cv::imdecode(std::vector<std::uint8_t>(png.begin(), png.end()), cv::IMREAD_COLOR);
}

/// The greatest error in the four patches at the foot of the stand-in sensor's picture. The wrong matrix
/// makes it 15 or more.
double error_in_sensor_colors(const cv::Mat& picture) {
  const std::vector<cv::Vec3d> expected = {{0, 0, 191}, {0, 191, 0}, {191, 0, 0}, {128, 128, 128}};
  double error = 0;
  for (int patch = 0; patch < 4; ++patch) {
    const cv::Vec3d shown = picture.at<cv::Vec3b>(picture.rows * 5 / 6, picture.cols * (2 * patch + 1) / 8);
    error = std::max(error, cv::norm(shown, expected[patch], cv::NORM_INF));
  }
  return error;
}

/// A live feed may drop frames on a busy machine, but never repeats one or goes back.
bool only_rises(const std::vector<int>& numbers) {
  return !numbers.empty() &&
         std::adjacent_find(numbers.begin(), numbers.end(), std::greater_equal()) == numbers.end();
}

class OnJetson : public OnBackends {
 protected:
  void SetUp() override {
    OnBackends::SetUp();
    NEEDS_PROGRAM("ffmpeg")
  }

  /// Flags that make a shipped config's four cameras small, and keep its page off a fixed port.
  static std::string made_small() {
    std::string flags = " --set web.listen=127.0.0.1:" + free_port();
    for (const char* index : {"0", "1", "2", "3"}) {
      const std::string set = std::string(" --set cameras.") + index;
      flags += set + ".width=160" + set + ".height=144" + set + ".fps=25";
    }
    return flags;
  }

  /// Of a recorded camera, through all its segments.
  [[nodiscard]] std::vector<int> recorded_numbers(const std::string& recording,
                                                  const std::string& camera) const {
    std::vector<int> numbers;
    for (const fs::path& file : files_in(recording)) {
      if (file.parent_path().filename() != camera) continue;
      const std::vector<int> more = numbers_by_ffmpeg(file);
      numbers.insert(numbers.end(), more.begin(), more.end());
    }
    return numbers;
  }
};
ON_BOTH_BACKENDS(OnJetson);

TEST_P(OnJetson, FourCsiCamerasAreServedAsOneGrid) {
  const std::string address = "rtsp://127.0.0.1:" + free_port() + "/grid";
  const auto running = start(as_machine("orin") + camlane("run " + shipped_config("four-csi.yaml") +
                                                          made_small() + " --set outputs.0.uri=" + address));
  for (const std::string name : {"front", "back", "left", "right"})
    ASSERT_TRUE(running->logs('"' + name + "\" is live", 90)) << running->log();
  const auto shows_all_four = [&] {
    if (sh("ffmpeg -v error -y -rtsp_transport tcp -probesize 32 -i " + address +
           " -frames:v 1 -c copy grid.ts")
            .status != 0)
      return false;
    const cv::Mat grid = shown_by_ffmpeg(folder / "grid.ts");
    double error = grid.empty() ? 255 : 0;
    const cv::Size tile = grid.size() / 2;
    for (int index = 0; index < 4 && !grid.empty(); ++index) {
      const cv::Point corner(index % 2 * tile.width, index / 2 * tile.height);
      error = std::max(error, error_in_sensor_colors(grid({corner, tile})));
    }
    return error <= 8;
  };
  EXPECT_TRUE(eventually(shows_all_four, 60)) << running->log();
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_P(OnJetson, FourRtspCamerasAreRecordedAndReplayed) {
  NEEDS_SCRIPTED_CAMERAS()
  const ScriptedCameras cameras(folder, {"path=/front", "b-frames", "slices", "sets-only-in-sdp"});
  std::string config = shipped_config("four-rtsp.yaml") + made_small() +
                       " --set record.dir=" + in_quotes(folder / "recordings");
  for (int index = 0; index < 4; ++index) {
    const std::string set = " --set cameras." + std::to_string(index);
    config += set + ".decoder=hardware" + set + ".uri=" + in_quotes(cameras[index].uri);
  }
  expect(0, as_machine("thor") + camlane("run " + config + " --frames 30"));
  for (const std::string name : {"front", "back", "left", "right"})
    EXPECT_EQ(row_of(report()["cameras"], name)["decoder"], "nvv4l2decoder");

  write("back.yaml", "cameras: [{name: back, uri: x, decoder: hardware}]\noutputs: [back.rgba]");
  expect(0, as_machine("thor") + camlane("replay back.yaml recordings"));
  const std::vector<int> replayed = numbers_in(read("back.rgba"));
  EXPECT_GE(replayed.size(), 30);
  EXPECT_EQ(replayed, recorded_numbers("recordings", "back"));
}

TEST_P(OnJetson, ACsiCameraIsRecordedAndReplayed) {
  write("c.yaml",
        "cameras: [{name: cam, uri: 'csi://1', width: 160, height: 144, fps: 25, decoder: hardware}]");
  for (const std::string machine : {"orin", "orin-nano"}) {
    SCOPED_TRACE(machine);
    expect(0, as_machine(machine) +
                  camlane("run c.yaml --frames 30 --output live.rgba --set record.dir=" + machine));
    EXPECT_TRUE(only_rises(numbers_in(read("live.rgba"))));
    const std::vector<int> recorded = recorded_numbers(machine, "cam");
    EXPECT_TRUE(only_rises(recorded));
    expect(0, as_machine(machine) + camlane("replay c.yaml --output again.mkv " + machine));
    EXPECT_EQ(numbers_by_ffmpeg(folder / "again.mkv"), recorded);
    EXPECT_LE(error_in_sensor_colors(shown_by_ffmpeg(folder / "again.mkv")), 6);
  }
}

TEST_P(OnJetson, ArgusGives1080pInBt601WhichHdIsNotTakenToBe) {
  write("c.yaml",
        "cameras:\n- {name: csi, uri: 'csi://0'}\n"
        "- {name: converted, uri: 'gst:nvarguscamerasrc sensor-id=1 ! nvvidconv'}\n"
        "- {name: bare, uri: 'gst:nvarguscamerasrc sensor-id=2'}\n"
        "outputs: ['{camera}.rgba']");
  expect(0, as_machine("orin") + camlane("run c.yaml --frames 1"));
  for (const std::string name : {"csi", "converted", "bare"}) {
    std::string pixels = read(name + ".rgba");
    ASSERT_EQ(pixels.size(), 1920 * 1080 * 4);
    cv::Mat picture;
    cv::cvtColor(cv::Mat(1080, 1920, CV_8UC4, pixels.data()), picture, cv::COLOR_RGBA2BGR);
    EXPECT_LE(error_in_sensor_colors(picture), 2) << name;
  }
  write("c.yaml", "cameras: [{name: cam, uri: 'csi://0', width: 1280, height: 720}]\nrecord: {dir: rec}");
  EXPECT_THAT(expect(0, "camlane check c.yaml").out, HasSubstr("bt601 limited"));
  expect(0, as_machine("orin") + camlane("run c.yaml --frames 2"));
  EXPECT_LE(error_in_sensor_colors(shown_by_ffmpeg(files_in("rec").at(0))), 6);
}

TEST_P(OnJetson, FilesKeepTheirFramesAndColorsThoughNvvidconvDropsTheTags) {
  const auto tagged = [](const std::string& matrix, const std::string& range, const std::string& format) {
    return "-vf scale=out_color_matrix=" + (matrix == "bt470bg" ? "bt601" : matrix.substr(0, 6)) +
           ":out_range=" + range + ",format=" + format + " -colorspace " + matrix + " -color_range " + range +
           " ";
  };
  const std::vector<std::pair<std::string, std::string>> files = {
      {"709.mp4", tagged("bt709", "tv", "yuv420p") + kX264 + " -bf 2"},
      {"601-full.mp4", tagged("bt470bg", "pc", "yuv420p") + kX264},
      {"709-full.mkv", tagged("bt709", "pc", "yuv420p") + kX265},
      {"2020-10-bit.mp4", tagged("bt2020nc", "tv", "yuv420p10le") + kX265},
      {"709.webm", tagged("bt709", "tv", "yuv420p") + "-c:v libvpx-vp9 -cpu-used 8"},
      {"jpeg.avi", "-c:v mjpeg -q:v 2 -pix_fmt yuvj422p"}};
  std::string config = "outputs: ['{camera}.rgba']\ncameras:\n";
  std::vector<fs::path> paths;
  for (const auto& [name, options] : files) {
    paths.push_back(from_ffmpeg("jetson-" + name, numbered(12, options)));
    config += "- {name: c" + std::to_string(paths.size()) + ", decoder: hardware, uri: '" +
              paths.back().string() + "'}\n";
  }
  write("c.yaml", config);
  const auto psnr_of = [&](std::size_t index) {
    std::string pixels = read("c" + std::to_string(index + 1) + ".rgba");
    EXPECT_EQ(numbers_in(pixels), counting(0, 12)) << paths[index];
    pixels.resize(kClipWidth * kClipHeight * 4);
    cv::Mat first;
    cv::cvtColor(cv::Mat(kClipHeight, kClipWidth, CV_8UC4, pixels.data()), first, cv::COLOR_RGBA2BGR);
    return blurred_psnr(first, shown_by_ffmpeg(paths[index]));
  };
  expect(0, as_machine("orin") + camlane("run c.yaml"));
  for (std::size_t index = 0; index < paths.size(); ++index) EXPECT_GT(psnr_of(index), 38) << paths[index];
  // The measure does tell: each of these has another matrix or range than nvvidconv's own.
  expect(0, as_machine("orin", "converter-converts-colours") + camlane("run c.yaml"));
  for (std::size_t index = 0; index < paths.size(); ++index) EXPECT_LT(psnr_of(index), 38) << paths[index];
}

TEST_P(OnJetson, AThorHasNoHardwareForJpeg) {
  const fs::path file = from_ffmpeg("jetson-420.avi", numbered(5, "-c:v mjpeg -q:v 2"));
  write("c.yaml", "cameras: [{name: cam, uri: '" + file.string() + "'}]\noutputs: [out.rgba]");
  EXPECT_THAT(expect(0, as_machine("thor") + camlane("run c.yaml")).err, Not(HasSubstr("nvv4l2decoder")));
  EXPECT_EQ(numbers_in(read("out.rgba")), counting(0, 5));
  EXPECT_THAT(expect(2, as_machine("thor") + camlane("run c.yaml --set cameras.0.decoder=hardware")).err,
              HasSubstr("no hardware decoder for mjpeg"));
}

TEST_P(OnJetson, DoctorAndProfileTakeTheCsiConfig) {
  const std::string config = shipped_config("four-csi.yaml") + made_small() +
                             " --set outputs.0.uri=rtsp://127.0.0.1:" + free_port() + "/grid";
  const std::string findings =
      expect(0, as_machine("orin-nano") + "camlane doctor --backend " + GetParam() + " " + config).out;
  EXPECT_THAT(findings, HasSubstr("ok    camera \"right\": 160x144 at 25 fps: nvarguscamerasrc sensor-id=3"));
  EXPECT_THAT(findings, ContainsRegex("ok +h265 decoder, hardware: [^\n]*nvv4l2decoder"));
  expect(0, as_machine("thor") + camlane("profile --duration 0.3 " + config));
  for (const json& camera : report()["cameras"]) EXPECT_GT(camera["frames_out"], 0) << camera;
}

/// With a daemon of its own, which tests/stand_ins/jetson/argus_daemon.hpp describes.
class Argus : public V4l2Devices {
 protected:
  void SetUp() override {
    NEEDS_PROGRAM("gst-launch-1.0")
    fs::create_directory(folder / "argus");
    write("c.yaml",
          "backend: cpu\noutputs: [out.rgba]\n"
          "cameras: [{name: cam, uri: 'csi://0', width: 160, height: 144, fps: 30}]");
  }

  [[nodiscard]] std::string run(const std::string& flags = "", const std::string& fault = "") const {
    return as_machine("orin", fault) + "CAMLANE_STAND_IN_ARGUS=" + in_quotes(folder / "argus") +
           " camlane run c.yaml --overwrite --report r.json " + flags;
  }

  /// Runs until the log has `cause`, and expects the run to fail. Returns the log.
  std::string log_of_failure(const std::string& command, const std::string& cause) {
    const auto running = start(command);
    EXPECT_TRUE(running->logs(cause, 60)) << running->log();
    const Outcome outcome = running->interrupt();
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    return outcome.err;
  }

  [[nodiscard]] bool sensor_is_taken() const { return fs::exists(folder / "argus/sensor-0"); }
};

TEST_F(Argus, EachReasonNotToStartIsExplainedWithItsFix) {
  EXPECT_THAT(log_of_failure(run("--set cameras.0.uri=csi://4"), "Argus has no sensor 4"),
              HasSubstr("jetson-io"));
  EXPECT_THAT(log_of_failure(run("", "argus-has-no-sensor"), "Argus has no sensor 0"), HasSubstr("cable"));
  EXPECT_THAT(log_of_failure(run("--set cameras.0.fps=90"), "no mode as fast"),
              HasSubstr("3280x2464 at 21 fps, 1920x1080 at 30 fps, 1280x720 at 60 fps"));
  EXPECT_THAT(log_of_failure(run("", "argus-has-no-signal"), "sends no frames"), HasSubstr("cable"));
  EXPECT_FALSE(sensor_is_taken());
  write("argus/down", "");
  EXPECT_THAT(log_of_failure(run(), "nvargus-daemon does not answer"),
              AllOf(HasSubstr("systemctl restart nvargus-daemon"), HasSubstr("goes stale")));
}

TEST_F(Argus, AYuvCameraOnACsiPortIsSentToV4l2) {
  plug_in(0, "gmsl");
  EXPECT_THAT(log_of_failure(with_devices() + run("", "argus-has-no-sensor"), "Argus has no sensor 0"),
              HasSubstr("use `uri: /dev/video0`"));
}

TEST_F(Argus, ATrialThatHangsDoesNotHoldUpTheStop) {
  // It lasts until the test's folder is gone.
  fs::permissions(
      write("gst-launch-1.0", "#!/bin/sh\ntrap '' INT\ntouch begun\nwhile [ -e begun ]; do sleep 0.1; done"),
      fs::perms::owner_all);
  const auto running = start("env PATH=$PWD:$PATH " + run("", "argus-has-no-sensor"));
  ASSERT_TRUE(eventually([&] { return fs::exists(folder / "begun"); }));
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("the run ended before the cause was found"));
}

TEST_F(Argus, ASensorThatIsInUseIsTakenOnceItIsFree) {
  write("argus/sensor-0", "");
  const auto running = start(run("--frames 5"));
  ASSERT_TRUE(running->logs("sensor 0 is in use", 60)) << running->log();
  fs::remove(folder / "argus/sensor-0");
  EXPECT_EQ(running->wait().status, 0);
  EXPECT_TRUE(only_rises(numbers_in(read("out.rgba"))));
}

TEST_F(Argus, ItComesBackAfterAFaultInMidStream) {
  for (const auto& [fault, cause] : {std::pair("argus-times-out", "is lost: the sensor sends no frames"),
                                     std::pair("argus-goes-quiet", "is lost: Argus has ended the stream")}) {
    EXPECT_THAT(expect(0, run("--frames 25", fault)).err, AllOf(HasSubstr(cause), HasSubstr("is back")));
    EXPECT_EQ(report()["cameras"][0]["reconnects"], 1);
  }
}

TEST_F(Argus, ARunThatEndsWithoutItsCameraFails) {
  const auto running = start(run());
  ASSERT_TRUE(running->logs("is live", 60));
  write("argus/down", "");
  ASSERT_TRUE(running->logs("is lost: nvargus-daemon has stopped"));
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("had not come back by the end"));

  write("c.yaml",
        "backend: cpu\ncameras: [{name: cam, uri: 'gst:nvarguscamerasrc num-buffers=9 ! nvvidconv'}]");
  EXPECT_THAT(expect(1, run()).err, HasSubstr("never gave a frame: Argus has ended the stream"));
}

TEST_F(Argus, AfterTheDaemonRestartsTheRunEndsSoThatItCanBeStartedAgain) {
  const auto running = start(run());
  ASSERT_TRUE(running->logs("is live", 60));
  write("argus/pid", "2");
  fs::remove(folder / "argus/sensor-0");
  const Outcome outcome = running->wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("start camlane again"));
  EXPECT_TRUE(only_rises(numbers_in(read("out.rgba"))));
  expect(0, run("--frames 2"));
}

TEST_F(Argus, OtherCamerasGoOnAfterThatUnlessAServiceWantsTheRunToEnd) {
  write("c.yaml",
        "backend: cpu\ncameras: [{name: cam, uri: 'csi://0', width: 160, height: 144}, {name: other, " +
            kSmallCamera + "}]");
  for (const bool as_service : {false, true}) {
    const auto running = start(run(as_service ? "--exit-if-camera-fails" : "--set log.interval=0.2"));
    ASSERT_TRUE(running->logs("\"cam\" is live", 60));
    write("argus/pid", as_service ? "3" : "2");
    fs::remove(folder / "argus/sensor-0");
    ASSERT_TRUE(running->logs("start camlane again", 60));
    const int tables = count_of(running->log(), " fps at ");
    EXPECT_TRUE(as_service || eventually([&] { return count_of(running->log(), " fps at ") > tables + 2; }));
    EXPECT_EQ((as_service ? running->wait() : running->interrupt()).status, 1);
    EXPECT_EQ(row_of(report()["cameras"], "other")["state"], "ended");
  }
}

TEST_F(Argus, ASlowStopPutsNoOutageInAMosaic) {
  write("c.yaml",
        "backend: cpu\nstages: [{type: mosaic}]\noutputs: ['out/{frame}.png']\n"
        "cameras: [{name: cam, uri: 'csi://0', width: 160, height: 144}, {name: other, uri: 'csi://1', "
        "width: 160, height: 144}]");
  const auto running = start(run("", "argus-stops-slowly"));
  ASSERT_TRUE(eventually([&] { return files_in("out").size() > 5; }, 60));
  EXPECT_EQ(running->interrupt().status, 0);
  // A stop of 3 s would add 90.
  const json result = report();
  const int most_taken =
      std::max(result["cameras"][0]["frames_out"].get<int>(), result["cameras"][1]["frames_out"].get<int>());
  EXPECT_LT(files_in("out").size(), most_taken + 30);
}

TEST_F(Argus, ASignalGivesTheSensorBackHoweverSlowly) {
  for (const auto& [number, fault] :
       {std::pair(SIGTERM, "argus-stops-slowly"), std::pair(SIGINT, ""), std::pair(SIGKILL, "")}) {
    const auto running = start(run("", fault));
    ASSERT_TRUE(running->logs("is live", 60));
    running->signal(number);
    EXPECT_EQ(running->wait().status, number == SIGKILL ? 128 + SIGKILL : 0);
    EXPECT_EQ(sensor_is_taken(), number == SIGKILL);
  }
}

}  // namespace
}  // namespace camlane::tests
