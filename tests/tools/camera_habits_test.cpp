#include <csignal>

#include "tests/support/scripted_cameras.hpp"
#include "tests/support/watched_cameras.hpp"

namespace camlane::tests {

namespace {

struct HabitRow {
  /// As `python3 -m tools.camera --help` lists them.
  std::string script;
  /// More of the camera's keys.
  std::string keys;
  /// How many of the recording's gaps may differ from the camera's true spacing.
  int uneven_gaps = 0;
};

class Habits : public WatchedCameras {
 protected:
  /// Long enough for the habits that strike after 2 s, and for a session to time out.
  static constexpr int kFrames = 100;
  static inline const std::string kLogin = "user: viewer, password: open sesame";
  static inline const std::string kUdp = "transport: udp";
  static inline const std::string kHttpJpeg = "scheme=http codec=mjpeg ";

  void SetUp() override {
    WatchedCameras::SetUp();
    NEEDS_SCRIPTED_CAMERAS()
  }

  [[nodiscard]] std::unique_ptr<ScriptedCameras> serve(const std::vector<HabitRow>& rows) const {
    std::vector<std::string> scripts(rows.size());
    std::ranges::transform(rows, scripts.begin(), &HabitRow::script);
    auto cameras = std::make_unique<ScriptedCameras>(folder, scripts);
    std::vector<std::string> entries(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      entries[i] = "uri: '" + (*cameras)[i].uri + "', " + rows[i].keys;
    configure(entries);
    return cameras;
  }

  static std::string run_for(int frames) {
    return camlane("run c.yaml --duration 30 --frames " + std::to_string(frames));
  }

  void expect_each_whole(const std::vector<HabitRow>& rows, const ScriptedCameras& cameras, int frames) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      SCOPED_TRACE(name_of(i) + ": " + rows[i].script + " {" + rows[i].keys + "}");
      expect_unbroken(i, cameras[i].clip, frames);
      expect_even_recording(i, cameras[i].clip, frames, rows[i].uneven_gaps);
    }
  }

  void expect_all_play(const std::vector<HabitRow>& rows, int frames = kFrames) {
    const auto cameras = serve(rows);
    expect(0, run_for(frames));
    expect_each_whole(rows, *cameras, frames);
  }

  /// Multipart has no clock, so its frames are spaced as they arrive.
  static HabitRow http_jpeg(const std::string& habits, const std::string& keys = "") {
    return {kHttpJpeg + habits, keys, kAnyNumberOfGaps};
  }
};
ON_BOTH_BACKENDS(Habits);

/// What is settled before the decoder is the same on both backends.
class WireHabits : public Habits {};
ON_THE_CPU(WireHabits);

TEST_P(WireHabits, EveryWayToConnectWorks) {
  expect_all_play({
      {"basic", kLogin},
      {"digest 'path=/live?channel=1&subtype=0'", kLogin},
      {"digest offers-basic-too", kLogin},
      {"digest-qop 'password=p@ss:w/rd%41#'", "user: viewer, password: 'p@ss:w/rd%41#'"},
      {"digest-sha256", kLogin},
      {"digest-qop stale-nonce session-timeout", kLogin},
      {"redirect digest-qop", kLogin},
      {"udp-only"},
      {"udp-only digest", "transport: auto, " + kLogin},
      {"hangs-up-on-tcp"},
      {"hangs-up-early digest", kLogin},
      {"hangs-up-after-play", kUdp},
      {"own-channels"},
      {"session-timeout", kUdp},
      {"session-timeout no-get-parameter"},
  });
}

TEST_P(WireHabits, EveryDescriptionIsUnderstood) {
  expect_all_play(
      {
          {"sprop-junk"},
          {"sprop-junk codec=h265"},
          {"sprop-half"},
          {"sprop-half codec=h265"},
          {"sprop-missing"},
          {"sprop-missing codec=h265"},
          {"sets-only-in-sdp"},
          {"sets-only-in-sdp odd-sdp codec=h265"},
          {"odd-sdp"},
          {"absolute-control"},
          {"audio-first"},
          {"audio-first codec=mjpeg", kUdp},
      },
      40);
}

TEST_P(WireHabits, EveryWayToPackAFrameGivesItWhole) {
  expect_all_play(
      {
          {"marked-sps"},
          {"marked-sps codec=h265"},
          {"no-markers"},
          {"no-markers slices codec=h265"},
          {"slices marked-slices"},
          {"slices marked-slices codec=h265"},
          {"slices aggregates"},
          {"slices aggregates codec=h265"},
          {"sets-in-fragment sprop-missing payload_bytes=200"},
          {"rtp-padding rtp-extension rtp-csrc payload_bytes=200"},
          {"rtp-padding rtp-extension rtp-csrc codec=mjpeg"},
          {"reorders payload_bytes=200", kUdp},
          {"reorders codec=mjpeg", kUdp},
          {"duplicates payload_bytes=200 codec=h265", kUdp},
      },
      60);
}

TEST_P(WireHabits, TheRecordingKeepsTimeWhateverTheClockDoes) {
  expect_all_play({
      {"clock-wraps"},
      {"clock-wraps b-frames"},
      {"clock-resets", "", 1},
      {"clock-steps", "", 1},
      {"clock-strays", "", 4},
      {"clock-constant", "", kAnyNumberOfGaps},
      {"ssrc-change", "", 1},
      {"ssrc-change clock-resets", kUdp, 1},
      {"bursts"},
      {"bursts", kUdp},
      {"bursts b-frames"},
      {"bursts codec=mjpeg"},
  });
}

TEST_P(WireHabits, AClockAtTheWrongRateIsNotFollowedForLong) {
  // For the first seconds it cannot be told from a link that is falling behind.
  const int frames = 175;
  const int judged = 40;
  const auto camera = serve({{"clock-slow"}});
  expect(0, run_for(frames));
  expect_unbroken(0, (*camera)[0].clip, frames);
  ASSERT_EQ(segments_of(0).size(), 1);
  const std::vector<double> times = frame_times(segments_of(0)[0]);
  ASSERT_GE(times.size(), frames);
  EXPECT_TRUE(std::ranges::adjacent_find(times, std::greater_equal()) == times.end());
  EXPECT_GT(times.back() - times[times.size() - 1 - judged], 0.8 * judged * kFrameSeconds);
}

TEST_P(WireHabits, HttpTakesWhatCamerasSend) {
  expect_all_play(
      {
          http_jpeg("basic", kLogin),
          http_jpeg("negative-length"),
          http_jpeg("digest-qop", kLogin),
          http_jpeg("digest-sha256", kLogin),
          http_jpeg("redirect"),
          http_jpeg("no-first-boundary"),
          http_jpeg("wrong-boundary"),
          http_jpeg("no-lengths lf-only"),
          http_jpeg("no-lengths exif-thumbnails"),
          http_jpeg("no-multipart"),
          http_jpeg("no-multipart exif-thumbnails no-huffman"),
          http_jpeg("chunked"),
          {"scheme=http flv"},
          {"scheme=http flv audio-first chunked b-frames"},
          {"scheme=http flv audio-first first_frame=10"},
          {"scheme=http transport-stream"},
          {"scheme=http transport-stream audio-first first_frame=10"},
          {"scheme=http transport-stream codec=h265"},
      },
      50);
}

TEST_P(WireHabits, ASelfSignedCameraIsTrustedOnlyByItsFingerprint) {
  SKIP_UNLESS(has_program("openssl"), "openssl", "CI")
  expect(0,
         "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=camera "
         "-keyout key.pem -out cert.pem && cat key.pem >>cert.pem");
  const std::string printed = expect(0, "openssl x509 -in cert.pem -noout -fingerprint -sha256").out;
  const std::string fingerprint = printed.substr(printed.find('=') + 1, 3 * 32 - 1);
  std::string plain;
  for (const char digit : fingerprint) {
    if (digit != ':') plain += static_cast<char>(std::tolower(digit));
  }
  const std::string rtsps = "certificate=cert.pem scheme=rtsps digest-qop";
  const std::string https = "certificate=cert.pem scheme=https";
  expect_all_play({{rtsps, kLogin + ", tls_fingerprint: '" + fingerprint + "'"},
                   http_jpeg(https, "tls_fingerprint: '" + plain + "'")},
                  20);

  const std::string another = "tls_fingerprint: '" + std::string(64, 'a') + "'";
  for (const HabitRow& refused : {HabitRow{rtsps, kLogin}, HabitRow{rtsps, kLogin + ", " + another},
                                  http_jpeg(https), http_jpeg(https, another)}) {
    SCOPED_TRACE(refused.script + " {" + refused.keys + "}");
    const auto camera = serve({refused});
    const auto running = start(camlane("run c.yaml"));
    EXPECT_TRUE(running->logs(fingerprint)) << running->log();
    EXPECT_THAT(running->log(), HasSubstr("certificate"));
    EXPECT_EQ(running->interrupt().status, 1);
    EXPECT_EQ(row(0)["frames_received"], 0);
  }
}

TEST_P(WireHabits, FpsPacesSinglePicturesAndQuestionsAnotherRate) {
  const auto cameras = serve({http_jpeg("snapshots", "fps: 5"),
                              http_jpeg("snapshots digest-qop", "fps: 5, " + kLogin),
                              {"", "fps: 60"},
                              {"", "fps: 25"}});
  const auto warnings_in = [](const std::string& log, std::size_t camera) {
    std::istringstream lines(log);
    int count = 0;
    for (std::string line; std::getline(lines, line);)
      count += count_of(line, "warn") > 0 && count_of(line, "fps") > 0 && count_of(line, name_of(camera)) > 0;
    return count;
  };
  const auto running = start(camlane("run c.yaml"));
  EXPECT_TRUE(eventually([&] { return warnings_in(running->log(), 2) > 0 && numbers_of(0).size() >= 15; }));
  pause_for(1);
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(warnings_in(outcome.err, 2), 1) << outcome.err;
  EXPECT_EQ(warnings_in(outcome.err, 3), 0) << outcome.err;
  for (const std::size_t camera : {0, 1}) {
    expect_unbroken(camera, (*cameras)[camera].clip, 15);
    EXPECT_LE(row(camera)["frames_received"], 5 * report()["wall_s"].get<double>() + 2);
  }
}

TEST_P(Habits, EveryKindOfStreamIsDecoded) {
  expect_all_play(
      {
          {"b-frames"},
          {"b-frames codec=h265"},
          {"slices marked-slices"},
          {"sprop-junk marked-sps"},
          {"sets-only-in-sdp codec=h265"},
          {"codec=mjpeg", kUdp},
          http_jpeg("no-huffman"),
          http_jpeg("exif-thumbnails"),
          {"scheme=http flv"},
      },
      60);
}

TEST_P(Habits, AKeyFrameIsWaitedForAndNothingHalfDrawnComesBeforeIt) {
  // The next key frame is 4 s away.
  const std::string late = "key_interval=125 first_frame=25 ";
  const std::vector<HabitRow> rows = {
      {late, "timeout_s: 2"},
      {late + "sprop-missing", "timeout_s: 2, " + kUdp},
      {late + "sets-only-in-sdp", "timeout_s: 2"},
      {late + "codec=h265", "timeout_s: 2"},
  };
  const auto cameras = serve(rows);
  const Outcome outcome = expect(0, run_for(30));
  EXPECT_THAT(outcome.err, Not(HasSubstr("is lost")));
  expect_each_whole(rows, *cameras, 30);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(cameras->connections_to(i), 1) << rows[i].script;
    EXPECT_LE(numbers_of(i).at(0), 125 + overload_of(i)) << rows[i].script;
  }
}

TEST_P(Habits, IntraRefreshStartsOnceThePictureIsWhole) {
  const std::vector<HabitRow> rows = {
      {"intra-refresh first_frame=10"},
      {"intra-refresh first_frame=24 sets-only-in-sdp", kUdp},
      {"intra-refresh first_frame=10 slices"},
  };
  const auto cameras = serve(rows);
  expect(0, run_for(50));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    SCOPED_TRACE(rows[i].script);
    expect_unbroken(i, (*cameras)[i].clip, 50);
    // A sweep starts at every 25th frame. The only true key frame is 0, when the clip starts again.
    EXPECT_THAT(numbers_of(i).at(0), ::testing::AllOf(::testing::Gt(25), ::testing::Le(75 + overload_of(i))));
  }
  expect(0, camlane("replay c.yaml rec"));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_GE(numbers_of(i).size(), 45);
    expect_whole_pictures(i, (*cameras)[i].clip);
  }
}

TEST_P(Habits, ARefreshThatIsNotMarkedIsWaitedOutByRefreshFrames) {
  const auto camera = serve({{"intra-refresh codec=h265 first_frame=10", "refresh_frames: 45"}});
  EXPECT_THAT(expect(1, run_for(10)).err, HasSubstr("marks no key frame, so no segment can start"));
  EXPECT_THAT(numbers_of(0).at(0), ::testing::AllOf(::testing::Ge(55), ::testing::Le(70 + overload_of(0))));
  // x265 lets a little leak past its refresh. A half-drawn picture is a hundred levels off.
  expect_whole_pictures(0, (*camera)[0].clip, 0, 24);
}

TEST_P(Habits, LostPacketsAreCountedAndTheNextKeyFrameMendsThem) {
  const std::vector<HabitRow> rows = {
      {"loses payload_bytes=100", kUdp},
      {"loses payload_bytes=100 codec=h265", kUdp},
      {"loses codec=mjpeg", kUdp},
      // Whole frames, and whole slices.
      {"loses payload_bytes=9000", kUdp},
      {"loses slices", kUdp},
      // A camera whose buffer is full leaves packets out of a TCP stream too.
      {"loses payload_bytes=100"},
  };
  const auto cameras = serve(rows);
  // Frame 37 is hit, 50 is the next key frame, and the run ends before the next hit.
  expect(0, run_for(70));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    SCOPED_TRACE(rows[i].script + " {" + rows[i].keys + "}");
    const json counts = row(i);
    EXPECT_EQ(counts["reconnects"], 0);
    EXPECT_GT(counts["dropped"].value("packet_loss", 0), 0) << counts;
    EXPECT_EQ(counts["frames_received"], counts["frames_out"].get<int>() + total_of(counts["dropped"]));
    const std::vector<int> numbers = numbers_of(i);
    ASSERT_GT(numbers.size(), 5);
    EXPECT_GE(numbers.back(), 50);
    expect_whole_pictures(i, (*cameras)[i].clip, numbers.size() - 5);
  }
}

TEST_P(Habits, APauseOfCamlaneIsNoOutageAndLeavesTheRecordingEven) {
  const std::string timeout = "timeout_s: 1.5";
  const std::vector<HabitRow> rows = {
      {"", timeout},
      {"", timeout + ", " + kUdp},
      {"b-frames codec=h265", timeout},
      {"codec=mjpeg", timeout},
      {"scheme=http flv", timeout},
  };
  const int frames = 150;
  const auto cameras = serve(rows);
  const auto running = start(run_for(frames));
  ASSERT_TRUE(eventually([&] { return count_of(running->log(), "is live") == std::ssize(rows); }))
      << running->log();
  pause_for(0.5);
  running->signal(SIGSTOP);
  pause_for(2.2);
  running->signal(SIGCONT);
  const Outcome outcome = running->wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, Not(HasSubstr("is lost")));
  expect_each_whole(rows, *cameras, frames);
}

}  // namespace

}  // namespace camlane::tests
