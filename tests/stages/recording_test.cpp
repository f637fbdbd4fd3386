#include <cstdlib>
#include <fstream>
#include <random>

#include "media/files/matroska_tail.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/built_ins.hpp"
#include "stages/recording/contents.hpp"
#include "stages/recording/recorder.hpp"
#include "stages/recording/time_argument.hpp"
#include "tests/support/numbered_clips.hpp"

namespace camlane::stages {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using tests::error_of;

std::string parsed(const std::string& text) { return iso_utc(parse_time(text, "--from").time); }

TEST(TimeArgument, TakesIso8601AndSecondsBeforeTheNewestFrame) {
  for (const char* text :
       {"2026-01-01T08:00:00Z", "2026-01-01 09:30+01:30", "20260101T080000Z", "2026-01-01t03:00:00-05",
        "2025-12-31T23:00:00.0000000001-0900", " 2026-01-01T08:00z\r\n"})
    EXPECT_EQ(parsed(text), "2026-01-01T08:00:00.000Z") << text;
  EXPECT_EQ(parsed("20240229T080000,25Z"), "2024-02-29T08:00:00.250Z");
  EXPECT_EQ(parsed("0001-01-01T00:00Z"), "1970-01-01T00:00:00.000Z");
  EXPECT_GT(parsed("9999-12-31T00:00Z"), "2100");
  EXPECT_TRUE(parse_time("-0.5", "").is_relative);
  EXPECT_EQ(parse_time("-0.5", "").time, -kSecond / 2);
  for (const char* text :
       {"20", "", "08:00", "2026-02-29T08:00Z", "2026-13-01", "2026-01-01T25:00Z", "2026-01-01T08:00:00.Z",
        "2026-01-01T08:00:00Zx", "2026-1-1", "-20s", "-inf", "nan"})
    EXPECT_THAT(error_of([&] { parsed(text); }), HasSubstr("--from")) << text;

  std::mt19937_64 random(16);
  for (int round = 0; round < 1000; ++round) {
    const auto utc = static_cast<Nanos>(random() % (kLatestUtc / kMillisecond - 1000)) * kMillisecond;
    ASSERT_EQ(parse_time(iso_utc(utc), "").time, utc);
  }
}

TEST(TimeArgument, WithNoOffsetIsLocalAndNeverAGuess) {
  const char* zone = std::getenv("TZ");
  const std::optional<std::string> before = zone != nullptr ? std::optional<std::string>(zone) : std::nullopt;
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  EXPECT_EQ(parsed("2026-01-01T09:00:00"), "2026-01-01T08:00:00.000Z");
  EXPECT_EQ(parsed("2026-07-01"), "2026-06-30T22:00:00.000Z");
  EXPECT_THAT(error_of([] { parsed("2026-10-25T02:30"); }), HasSubstr("comes twice"));
  EXPECT_THAT(error_of([] { parsed("2026-03-29T02:30"); }), HasSubstr("no such local time"));
  before ? setenv("TZ", before->c_str(), 1) : unsetenv("TZ");
  tzset();
}

TEST(RunClock, ASetCorrectsWhatCameBeforeAndAPauseOrADriftDoesNot) {
  using Reason = ClockStep::Reason;
  const std::vector<ClockStep> steps = {
      {10, 1110, Reason::pause}, {20, 5020, Reason::set}, {30, 5028, Reason::drift}};
  const RunClock clock = RunClock::corrected(1000, steps);
  EXPECT_EQ(clock.utc_at(0), 4900);
  EXPECT_EQ(clock.utc_at(15), 5015);
  EXPECT_EQ(clock.utc_at(25), 5025);
  EXPECT_EQ(clock.utc_at(35), 5033);
  EXPECT_TRUE(clock.times_of({4950, 4960}).is_empty());
  EXPECT_EQ(clock.times_of({4950, 5015}).from, 10);
  EXPECT_EQ(clock.times_of({4905, 5033}).to, 35);
  EXPECT_EQ(clock.split({0, 40}).size(), 3);
  EXPECT_EQ(RunClock::as_it_read(1000, steps).utc_at(15), 1115);
}

using RecordingFiles = tests::Workspace;

TEST_F(RecordingFiles, TheLastFrameOfATornMatroskaFileIsFfmpegs) {
  NEEDS_PROGRAM("ffmpeg")
  const std::string whole = tests::read_file(
      from_ffmpeg("n-tail.mkv", tests::numbered(120, tests::kX264 + " -g 10 -bf 0 -cluster_time_limit 400")));
  for (const std::size_t size : {whole.size(), whole.size() * 2 / 3, whole.size() / 3}) {
    const double last = tests::frame_times(write("torn.mkv", whole.substr(0, size))).back();
    std::istringstream file(whole.substr(0, size));
    EXPECT_EQ(last_frame_time_in_matroska(file), from_seconds(last)) << size;
  }
}

/// Cameras that join and leave a recording, as in a reload.
class Rejoining : public tests::Workspace {
 protected:
  std::shared_ptr<CameraRecorder> recorder_for(const std::string& camera) {
    return std::make_shared<CameraRecorder>(recording, camera, *device);
  }

  /// At 10 frames a second, with the times in tenths.
  void record(CameraRecorder& recorder, const std::vector<int>& times) const {
    recorder.start(epoch, true);
    HostPicture picture;
    for (const int time : times) {
      Frame frame = {.view = picture.reset({PixelFormat::rgb, 64, 48}),
                     .info = {.time = time * kSecond / 10, .fps = 10}};
      frame.format.image = frame.view.format;
      recorder.add_frame(frame);
    }
    recorder.finish();
  }

  /// In tenths from the run's start.
  static std::vector<Nanos> ends_of_spans(const StoredRun& run, int camera) {
    std::vector<Nanos> ends;
    const std::vector<CameraContents> cameras = contents_of(run);
    for (const TimeSpan span : cameras.at(camera).spans) {
      for (const Nanos utc : {span.from, span.to})
        ends.push_back((utc - run.index.started_utc) / (kSecond / 10));
    }
    return ends;
  }

  Config config = parse_config("{cameras: [{name: a, uri: x}], record: {dir: rec, encoder: software}}",
                               folder / "c.yaml", built_in_catalog());
  std::shared_ptr<Device> device = make_cpu_device();
  RunContext context = {config, *device, std::make_shared<FileClaims>(),
                        0,      false,   std::make_shared<Meters>(now(), nullptr)};
  std::shared_ptr<Recording> recording = std::make_shared<Recording>(context);
  Nanos epoch = now() - 1000 * kSecond;
};

TEST_F(Rejoining, ACameraGoesOnInItsRunAfterAGap) {
  EXPECT_THAT(error_of([&] { recording->save_incident({}, {}); }), HasSubstr("has not started"));
  const auto first = recorder_for("a");
  const auto second = recorder_for("a");
  record(*first, {0, 1, 2});
  recorder_for("never");
  record(*second, {50, 51, 52, 53, 90, 91});
  record(*recorder_for("b"), {100, 101});
  // Its clock may put its first frames before those of the camera that it replaces.
  record(*recorder_for("b"), {99, 100});
  EXPECT_THAT(error_of([&] { recording->save_incident(-1, {}); }), HasSubstr("before_s must be"));
  const fs::path incident = recording->save_incident(996, 600);
  recording->finish();
  EXPECT_THAT(error_of([&] { recording->save_incident({}, {}); }), HasSubstr("has ended"));

  const std::vector<StoredRun> runs = read_runs(folder / "rec");
  ASSERT_EQ(runs.size(), 1);
  const StoredRun& run = runs[0];
  EXPECT_THAT(run.index.cameras, ElementsAre("a", "b"));
  EXPECT_NE(run.index.end, 0);
  EXPECT_THAT(ends_of_spans(run, 0), ElementsAre(0, 3, 50, 54, 90, 92));
  EXPECT_THAT(ends_of_spans(run, 1), ElementsAre(100, 102, 101, 103));
  EXPECT_EQ(run.segments.at(1).file, "a/000001.mkv");
  EXPECT_EQ(run.segments.at(1).first_frame, 3);
  const StoredRun kept(incident, read_index(incident));
  EXPECT_NE(kept.index.end, 0);
  EXPECT_THAT(kept.index.cameras, ElementsAre("a", "b"));
  EXPECT_EQ(kept.segments.back().camera, "b");
}

}  // namespace
}  // namespace camlane::stages
