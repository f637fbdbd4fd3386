// Finding a moment in recordings by the clock: info, clip, replay --from --to, and incidents.

#include <csignal>
#include <fstream>
#include <random>

#include "pipeline/base/clock.hpp"
#include "stages/recording/time_argument.hpp"
#include "tests/support/numbered_clips.hpp"

namespace camlane::tests {
namespace {

using pipeline::Nanos;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Recordings : public Workspace {
 protected:
  static constexpr Nanos kSecond = pipeline::kSecond;
  /// 2026-01-01T08:00:00Z
  static constexpr Nanos kEight = 1767254400 * kSecond;
  static constexpr int kFrames = 120;
  static constexpr Nanos kPeriod = kSecond / 25;

  void SetUp() override {
    NEEDS_PROGRAM("ffmpeg")
    write("one.yaml",
          "backend: cpu\nlog: {interval: 0}\ncameras: [{name: a, uri: x}]\noutputs: [{uri: out.rgba, "
          "overwrite: "
          "true}, {uri: out.jsonl, overwrite: true}]");
    write("live.yaml", "backend: cpu\nlog: {interval: 0}\ncameras: [{name: a, " + kSmallCamera +
                           "}]\nrecord: {dir: rec, segment_s: 0.4, incident: {before_s: 0.5, after_s: 0.5}}");
  }

  static std::string at(Nanos after_eight) { return pipeline::iso_utc(kEight + after_eight); }
  static Nanos utc_of(const json& text) { return stages::parse_time(text.get<std::string>(), "").time; }
  static std::string between(Nanos from, Nanos to) { return " --from " + at(from) + " --to " + at(to); }

  [[nodiscard]] fs::path newest_run() const {
    std::vector<fs::path> runs;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / "rec")) {
      if (entry.path().filename().string().starts_with('0')) runs.push_back(entry.path());
    }
    return *std::max_element(runs.begin(), runs.end());
  }

  /// Records 120 numbered frames in segments of a second or so, as a run that began that long after eight.
  fs::path record(Nanos start, const std::string& name = "n-plain.mp4",
                  const std::string& options = kX264 + " -g 10 -bf 0", const std::string& flags = "") {
    const fs::path file = from_ffmpeg(name, numbered(kFrames, options));
    expect(0,
           "camlane run one.yaml --output null --set 'record={dir: rec, segment_s: 1}' --set cameras.0.uri=" +
               in_quotes(file) + flags);
    return move_newest_run_to(start);
  }

  fs::path move_newest_run_to(Nanos start) {
    fs::path run = newest_run();
    edit_index(run, [&](json& line) {
      if (line.contains("started_utc_ns")) line["started_utc_ns"] = kEight + start;
    });
    return run;
  }

  /// A line that is made null goes.
  void edit_index(const fs::path& run, const std::function<void(json&)>& change) const {
    std::istringstream lines(read_file(run / "index.jsonl"));
    std::string text;
    for (std::string old; std::getline(lines, old);) {
      json line = json::parse(old);
      change(line);
      if (!line.is_null()) text += line.dump() + "\n";
    }
    write(run / "index.jsonl", text);
  }

  fs::path copy_run(const fs::path& run, const std::string& name, Nanos start) const {
    fs::create_directories(folder / name);
    fs::copy(run, folder / name, fs::copy_options::recursive);
    edit_index(folder / name, [&](json& line) {
      if (line.contains("started_utc_ns")) line["started_utc_ns"] = kEight + start;
    });
    return folder / name;
  }

  json info(const std::string& path) { return json::parse(expect(0, "camlane info --json " + path).out); }

  /// Of the first camera, each as "from to".
  std::vector<std::string> spans_in(const std::string& path) {
    std::vector<std::string> spans;
    const json cameras = info(path)["cameras"];
    for (const json& span : cameras.at(0)["spans"])
      spans.push_back(span.value("from", "") + " " + span.value("to", ""));
    return spans;
  }

  static std::string span(Nanos from, Nanos to) { return at(from) + " " + at(to); }

  std::vector<int> replay(const std::string& arguments, int status = 0) {
    log_ = expect(status, "camlane replay one.yaml " + arguments).err;
    return numbers_in(read("out.rgba"));
  }

  /// One field of each frame of the last replay.
  [[nodiscard]] std::vector<json> replayed(const std::string& field) const {
    std::istringstream lines(read("out.jsonl"));
    std::vector<json> values;
    for (std::string line; std::getline(lines, line);) values.push_back(json::parse(line)[field]);
    return values;
  }

  /// Waits until the newest run has that many segments.
  [[nodiscard]] bool has_recorded(int segments) const {
    return eventually([&] {
      return fs::exists(folder / "rec/.camlane-runs") && !files_in("rec").empty() &&
             count_of(read_file(newest_run() / "index.jsonl"), "\"segment\"") >= segments;
    });
  }

  static std::string on_an_odd_machine(const std::string& settings) {
    return "env ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=\"$LD_PRELOAD \"" +
           in_quotes(program_folder() / "libodd-machine.so") + " " + settings + " ";
  }

  void expect_unbroken_replay(const std::string& path, int least_frames) {
    replay(path);
    const std::vector<json> frames = replayed("frame");
    ASSERT_GE(frames.size(), least_frames) << log_;
    EXPECT_EQ(frames.back().get<int>() - frames.front().get<int>() + 1, frames.size());
  }

  std::string log_;
};

TEST_F(Recordings, ASpanIsReplayedToTheFrameAndItsClipHasTheSamePixels) {
  std::mt19937 random(16);
  const std::size_t frame_bytes = kClipWidth * kClipHeight * 4;
  for (const auto& [name, options] : std::vector<std::pair<std::string, std::string>>{
           {"n-open.mp4", kX264 + " -g 11 -bf 3 -x264-params open-gop=1"},
           {"n-open-h265.mp4", kX265 + ":open-gop=1:bframes=3:keyint=11:min-keyint=11"},
           {"n-refresh.mp4", kX264 + " -g 12 -bf 0 -x264-params intra-refresh=1"}}) {
    expect(0, "rm -rf rec");
    const fs::path run = record(0, name, options);
    // As a live camera's index has it.
    edit_index(run, [refreshes = name == "n-refresh.mp4"](json& line) {
      if (refreshes && line.value("first_frame", 0) > 0) line["refresh_frames"] = 8;
    });
    replay("rec");
    const std::string whole = read("out.rgba");
    const int first = 14 + static_cast<int>(random() % 60);
    const int end = first + 1 + static_cast<int>(random() % 45);
    SCOPED_TRACE(name + " from " + std::to_string(first) + " to " + std::to_string(end));
    const std::string flags = between(first * kPeriod - random() % 30 * kPeriod / 40, end * kPeriod);
    const std::string expected = whole.substr(first * frame_bytes, (end - first) * frame_bytes);
    EXPECT_EQ(replay("rec" + flags), counting(first, end));
    EXPECT_TRUE(read("out.rgba") == expected);
    expect(0, "rm -rf clip && camlane clip rec -o clip" + flags);
    const std::vector<int> clipped = replay("clip");
    const auto place = std::find(clipped.begin(), clipped.end(), first) - clipped.begin();
    ASSERT_LT(place, name == "n-refresh.mp4" ? 60 : 14);
    EXPECT_TRUE(read("out.rgba").substr(place * frame_bytes, expected.size()) == expected);
    EXPECT_LE(clipped.back(), end + 3);
    EXPECT_EQ(replayed("frame").at(place), first);
    EXPECT_EQ(replayed("utc").at(place), at(first * kPeriod));
  }
}

TEST_F(Recordings, ASpanGoesAcrossRunsWithTheirTimesAndRisingNumbers) {
  record(0);
  const fs::path second = record(3600 * kSecond);
  // As release 612e006 left a run that was killed.
  edit_index(second, [](json& line) {
    if (line.value("event", "") == "stop" || line.value("event", "") == "end") line = nullptr;
  });
  const Nanos later = 3600 * kSecond;
  EXPECT_THAT(spans_in("rec"), ElementsAre(span(0, 120 * kPeriod), span(later, later + 120 * kPeriod)));
  std::uintmax_t bytes = 0;
  for (const fs::path& file : files_in("rec")) bytes += file.extension() == ".mkv" ? fs::file_size(file) : 0;
  EXPECT_EQ(info("rec")["cameras"][0]["bytes"], bytes);
  EXPECT_THAT(expect(0, "camlane info rec").out, AllOf(HasSubstr(at(later)), HasSubstr("unfinished")));

  const std::string flags = between(100 * kPeriod, later + 15 * kPeriod);
  expect(0, "camlane clip rec -o rec/clip" + flags);
  EXPECT_THAT(spans_in("rec/clip"),
              ElementsAre(span(100 * kPeriod, 120 * kPeriod), span(later, later + 15 * kPeriod)));
  std::vector<int> both = counting(100, 120);
  for (const int number : counting(0, 15)) both.push_back(number);
  for (const std::string& source : {"rec" + flags, std::string("rec/clip")}) {
    EXPECT_EQ(replay(source), both) << source;
    EXPECT_THAT(log_, HasSubstr(at(100 * kPeriod) + " to " + at(later + 15 * kPeriod)));
    EXPECT_EQ(json(replayed("frame")), json(counting(100, 135)));
    EXPECT_EQ(replayed("utc").at(20), at(later));
    EXPECT_NEAR(replayed("time_s").at(20), 10.8, 0.001) << "the hour between them is shortened";
  }
  // The clip that lies among the runs is not taken for one.
  EXPECT_EQ(replay("rec --from -1"), counting(94, 120));
  EXPECT_EQ(replay("rec --from=-2 --to -1"), counting(69, 94));
}

TEST_F(Recordings, SeveralMachinesStayInStepAcrossPausesThatTheyDoNotShare) {
  const fs::path run = record(0);
  copy_run(run, "rec/000002", 60 * kSecond);
  copy_run(run, "other/000001", 30 * kSecond);
  copy_run(run, "other/000002", 60 * kSecond);
  write("two.yaml",
        "backend: cpu\ncameras: [{name: x, uri: x}, {name: y, uri: y}]\n"
        "outputs: [{uri: '{camera}.jsonl', overwrite: true}]");
  const std::string flags = between(4 * kSecond, 61 * kSecond);
  expect(0, "camlane clip rec -o clip" + flags);
  for (const std::string source : {"rec", "clip"}) {
    expect(0, "camlane replay two.yaml x=" + source + "/a y=other/a" + flags);
    for (const std::string camera : {"x", "y"}) {
      std::istringstream lines(read(camera + ".jsonl"));
      json last;
      for (std::string line; std::getline(lines, line);) last = json::parse(line);
      EXPECT_EQ(last["utc"], at(61 * kSecond - kPeriod));
      EXPECT_NEAR(last["time_s"], 0.8 + 10 + 4.8 + 10 + 0.96, 0.001) << camera << " with " << source;
    }
  }
}

TEST_F(Recordings, FramesFromBeforeASpanDoNotPassForIt) {
  const fs::path run = record(0);
  edit_index(run, [](json& line) {
    if (line.value("file", "") == "a/000001.mkv") line = nullptr;
  });
  const std::string flags = between(35 * kPeriod, 55 * kPeriod);
  EXPECT_THAT(expect(1, "camlane clip rec -o clip" + flags).err, HasSubstr("no clip is written"));
  EXPECT_FALSE(fs::exists(folder / "clip"));
  EXPECT_THAT(expect(1, "camlane replay one.yaml rec" + flags).err, HasSubstr("no camera has a frame"));
  EXPECT_THAT(expect(0, "camlane clip rec -o clip" + between(32 * kPeriod, 70 * kPeriod)).err,
              AllOf(HasSubstr("holds " + at(60 * kPeriod) + " to " + at(70 * kPeriod)),
                    HasSubstr("has frames only from")));
}

TEST_F(Recordings, OnlyATornEndIsForgivenInAKilledRun) {
  const fs::path run = record(0);
  edit_index(run, [](json& line) {
    if (line.value("event", "") == "stop" || line.value("event", "") == "end") line = nullptr;
  });
  const fs::path last = run / "a/000003.mkv";
  std::string bytes = read_file(last);
  const std::string cluster = "\x1F\x43\xB6\x75";
  const std::size_t first_cluster = bytes.find(cluster);
  bytes.resize(first_cluster + (bytes.size() - first_cluster) * 9 / 10);
  write(last, bytes);
  expect(0, "camlane clip rec -o torn --from " + at(0));
  // Over several frames, since a clip decodes nothing and sees only the framing.
  const std::size_t third = (bytes.size() - first_cluster) / 3;
  bytes.replace(first_cluster + third, third, third, '\0');
  write(last, bytes);
  const auto names_it = HasSubstr("000003.mkv is damaged");
  for (const std::string& flags : {" --from " + at(3 * kSecond), between(3 * kSecond, 112 * kPeriod)}) {
    EXPECT_THAT(expect(1, "rm -rf holed && camlane clip rec -o holed" + flags).err, names_it);
    EXPECT_THAT(expect(1, "camlane replay one.yaml rec" + flags).err, names_it);
  }
}

TEST_F(Recordings, SecondsBeforeTheNewestFrameLeaveOutOlderRunsWhoseClocksWereAhead) {
  record(86400 * kSecond);
  record(kSecond);
  record(0);
  EXPECT_EQ(replay("rec --from -2"), counting(69, 120));
  EXPECT_EQ(replay("rec" + between(2 * kSecond, 3 * kSecond)).size(), 50);
  EXPECT_THAT(log_, HasSubstr("were recorded at the same time"));
  write(newest_run() / "index.jsonl", "torn");
  EXPECT_THAT(expect(2, "camlane clip rec --from -2 -o clip").err, HasSubstr("newest frame is not known"));
}

TEST_F(Recordings, WhatIsPrunedMovesNoMomentAndIsNamed) {
  const fs::path run = record(0);
  EXPECT_THAT(expect(2, "camlane replay one.yaml rec --start 4 --overwrite --output " +
                            in_quotes(run / "a/000000.mkv"))
                  .err,
              HasSubstr("input"));
  copy_run(run, "rec/incidents/000001", 0);
  fs::remove(run / "a/000000.mkv");
  EXPECT_THAT(spans_in("rec"), ElementsAre(span(30 * kPeriod, 120 * kPeriod)));
  EXPECT_EQ(replay("rec --start 2 --duration 1"), counting(50, 75));
  EXPECT_THAT(log_, AllOf(HasSubstr(at(2 * kSecond) + " to " + at(3 * kSecond)), Not(HasSubstr("gone"))));
  EXPECT_EQ(replay("rec --start 1 --duration 1"), counting(30, 50));
  EXPECT_THAT(log_, AllOf(HasSubstr("are gone"), HasSubstr(at(kSecond) + " to " + at(30 * kPeriod))));
  replay("rec --start 0.2 --duration 0.5", 1);
  EXPECT_THAT(log_, HasSubstr("since that is gone"));
  EXPECT_THAT(expect(2, "camlane clip rec -o clip" + between(0, kSecond)).err,
              AllOf(HasSubstr("since that is gone"), HasSubstr("incident rec/incidents/000001 has")));
  EXPECT_FALSE(fs::exists(folder / "clip"));

  // A hole is a fault.
  fs::remove(run / "a/000002.mkv");
  EXPECT_THAT(spans_in("rec"), SizeIs(2));
  const auto names_the_hole =
      AllOf(HasSubstr("000002.mkv is gone"), HasSubstr(at(60 * kPeriod) + " to " + at(90 * kPeriod)));
  EXPECT_EQ(replay("rec", 1).size(), 60);
  EXPECT_THAT(log_, names_the_hole);
  EXPECT_THAT(expect(1, "camlane clip rec -o clip --from " + at(0)).err, names_the_hole);
  EXPECT_EQ(spans_in("clip"), spans_in("rec"));
  // Also where the span starts in it.
  EXPECT_EQ(replay("rec --start 3", 1), counting(90, 120));
  EXPECT_THAT(log_, AllOf(HasSubstr("000002.mkv is gone"), HasSubstr("incidents/000001 has")));
  expect(1, "camlane clip rec -o late --from " + at(3 * kSecond));
}

TEST_F(Recordings, AReplayKeepsTheSegmentsThatArePrunedAheadOfIt) {
  // More frames than the decoders read ahead.
  const fs::path run =
      record(0, "n-plain.mp4", kX264 + " -g 10 -bf 0", " --set cameras.0.loop=true --frames 600");
  expect(0, "mkfifo pipe.rgba");
  const auto running = start("camlane replay one.yaml rec --output pipe.rgba");
  std::ifstream pipe(folder / "pipe.rgba", std::ios::binary);
  fs::remove_all(run);
  pipe.ignore(std::numeric_limits<std::streamsize>::max());
  EXPECT_EQ(pipe.gcount(), 600 * kClipWidth * kClipHeight * 4);
  EXPECT_EQ(running->wait().status, 0) << running->log();
}

TEST_F(Recordings, ACameraWithNothingInTheSpanIsNamed) {
  write("two.yaml", "backend: cpu\nrecord: {dir: rec}\ncameras: [{name: a, " + kQuickCamera +
                        "}, {name: b, " + kQuickCamera + ", fps: 3000}]");
  expect(0, "camlane run two.yaml --frames 120");
  move_newest_run_to(0);
  const std::string flags = between(2 * kSecond, 3 * kSecond);
  const auto names_it = HasSubstr("camera \"b\" has no video in this span");
  EXPECT_THAT(expect(0, "camlane replay two.yaml rec" + flags).err, names_it);
  EXPECT_THAT(expect(0, "camlane replay two.yaml rec --start 2").err, names_it);
  EXPECT_THAT(expect(0, "camlane clip rec -o all" + flags).err, names_it);
  EXPECT_THAT(expect(2, "camlane clip rec -o b --cameras b" + flags).err, HasSubstr("has no video of b"));
  EXPECT_THAT(expect(2, "camlane clip rec -o c --cameras c" + flags).err, HasSubstr("has no camera \"c\""));
  EXPECT_THAT(expect(2, "camlane clip rec -o all" + flags).err, HasSubstr("exists already"));
  EXPECT_THAT(expect(2, "camlane clip rec -o b.mp4" + flags).err, HasSubstr("a clip is a folder"));
  EXPECT_THAT(expect(0, "camlane clip rec -o gap" + between(0, 2 * kSecond)).err,
              AllOf(HasSubstr("camera \"b\" has a gap: "), HasSubstr(" to " + at(2 * kSecond)),
                    Not(HasSubstr("camera \"a\""))));
  write("renamed.yaml", "backend: cpu\ncameras: [{name: x, uri: x}]");
  EXPECT_THAT(expect(0, "camlane replay renamed.yaml rec --frames 1").err,
              AllOf(HasSubstr("in order: x plays a"), HasSubstr("are not replayed: b")));
  expect(0, "camlane clip rec -o b --cameras b" + between(0, kSecond / 50));
  EXPECT_THAT(info("b")["cameras"], SizeIs(1));
  const std::vector<double> times = frame_times(folder / "b/b/000000.mkv");
  ASSERT_EQ(times.size(), 59) << "half a millisecond is taken for rounding";
  EXPECT_NEAR(times.back(), 58 / 3000.0, 1e-4);
}

TEST_F(Recordings, VideosAreDescribedAndPointedToBatch) {
  fs::create_directory(folder / "card");
  fs::copy(from_ffmpeg("n-plain.mp4", numbered(kFrames, kX264 + " -g 10 -bf 0")), folder / "card/1.mp4");
  const json track = info("card/1.mp4")["cameras"].at(0);
  EXPECT_EQ(track["bytes"], fs::file_size(folder / "card/1.mp4"));
  EXPECT_EQ(track["seconds"], 4.8);
  EXPECT_EQ(track["width"], kClipWidth);
  EXPECT_THAT(track["spans"], IsEmpty());
  EXPECT_THAT(expect(2, "camlane replay one.yaml card").err,
              AllOf(HasSubstr("folder of videos"), HasSubstr("camlane batch")));
  write("raw/1.y4m", "");
  EXPECT_THAT(expect(2, "camlane replay one.yaml raw").err, HasSubstr("folder of videos, such as 1.y4m"));
  EXPECT_THAT(expect(2, "camlane replay one.yaml 'card/*.mp4'").err,
              AllOf(HasSubstr("pattern for videos"), HasSubstr("camlane batch")));
  EXPECT_THAT(expect(2, "camlane replay one.yaml card/1.mp4 --from -1").err, HasSubstr("use --start"));
}

TEST_F(Recordings, AClockThatIsSetCorrectsTheWholeRunAndItsIncidents) {
  const auto set_clock = [&](const std::string& ahead) {
    fs::rename(write("next", ahead), folder / "ahead");
  };
  set_clock("-1000000");
  const Nanos before = pipeline::utc_now();
  const auto running = start(on_an_odd_machine("CLOCK_AHEAD_FILE=ahead") + "camlane run live.yaml");
  ASSERT_TRUE(has_recorded(2));
  running->signal(SIGUSR1);
  ASSERT_TRUE(running->logs("is saved"));
  const Nanos wrong_start = utc_of(info("rec")["runs"][0]["from"]);
  set_clock("7200");
  ASSERT_TRUE(running->logs("stepped by +1007200.0"));
  set_clock("0");
  ASSERT_TRUE(running->logs("stepped by -7200.0"));
  EXPECT_EQ(running->interrupt().status, 0);

  const json all = info("rec");
  ASSERT_THAT(all["cameras"][0]["spans"], SizeIs(1));
  for (const json& span : {all["cameras"][0]["spans"][0], all["incidents"].at(0)}) {
    EXPECT_GT(utc_of(span["from"]), before);
    EXPECT_LT(utc_of(span["to"]), pipeline::utc_now() + kSecond / 10);
  }
  // The time that the clock read at first still finds the same frames.
  replay("rec --from " + pipeline::iso_utc(wrong_start) + " --to " +
         pipeline::iso_utc(wrong_start + kSecond / 2));
  EXPECT_THAT(log_, HasSubstr("before it was set"));
  EXPECT_EQ(replayed("frame").at(0), 0);
  EXPECT_EQ(replayed("utc").at(0), all["runs"][0]["from"]);
}

class Incidents : public Recordings, public ::testing::WithParamInterface<std::string> {
 protected:
  [[nodiscard]] std::unique_ptr<Process> run(const std::string& flags) const {
    return start(on_an_odd_machine(GetParam() == "copies" ? "NO_HARD_LINKS=1" : "") +
                 "camlane run live.yaml " + flags);
  }
};
INSTANTIATE_TEST_SUITE_P(By, Incidents, ::testing::Values("links", "copies"),
                         [](const auto& way) { return way.param; });

TEST_P(Incidents, OneHoldsItsSpanThroughPruningAndTheNextIsRefusedPastMaxGb) {
  const auto running = run("--set record.max_gb=0.00006 --set record.incident.max_gb=0.00001");
  ASSERT_TRUE(has_recorded(3));
  const Nanos asked = pipeline::utc_now();
  running->signal(SIGUSR1);
  ASSERT_TRUE(running->logs("incident: keeping"));
  const Nanos answered = pipeline::utc_now();
  ASSERT_TRUE(running->logs("is saved"));
  running->signal(SIGUSR1);
  ASSERT_TRUE(running->logs("NOT saved"));
  if (GetParam() == "links") {
    // While the recorder writes and prunes.
    expect(0, "camlane clip rec --from -0.3 -o clip");
    expect_unbroken_replay("rec --from -0.3", 9);
    expect_unbroken_replay("clip", 9);
  }
  EXPECT_EQ(running->interrupt().status, 0) << running->log();
  expect(0, "camlane run live.yaml --frames 2 --set record.max_gb=0.000001");

  const json all = info("rec");
  EXPECT_THAT(all["runs"], SizeIs(1));
  ASSERT_THAT(all["incidents"], SizeIs(1));
  const json incident = all["incidents"][0];
  EXPECT_EQ(incident["state"], "finished");
  EXPECT_THAT(utc_of(incident["from"]),
              AllOf(::testing::Gt(asked - kSecond), ::testing::Le(answered - kSecond / 2)));
  EXPECT_THAT(utc_of(incident["to"]),
              AllOf(::testing::Gt(asked + kSecond * 49 / 100), ::testing::Le(answered + kSecond * 6 / 10)));
  expect_unbroken_replay(incident["dir"], 30);
}

TEST_P(Incidents, OneThatIsKilledKeepsWhatCameUntilThenAndWhatTheRunBeforeHad) {
  expect(0, "camlane run live.yaml --frames 5");
  const auto running = run("--set record.incident.after_s=600 --set record.incident.before_s=600");
  ASSERT_TRUE(running->logs("recording to") && has_recorded(1));
  running->signal(SIGUSR1);
  ASSERT_TRUE(running->logs("incident: keeping"));
  const int segments = count_of(read_file(newest_run() / "index.jsonl"), "\"segment\"");
  ASSERT_TRUE(eventually([&] { return std::ssize(files_in("rec/incidents")) > segments + 3; }));
  running->signal(SIGKILL);
  running->wait();
  replay("rec --from -600");
  const std::vector<json> recorded = replayed("utc");
  expect(0, "rm -r rec/0*");
  const std::string incident = info("rec")["incidents"].at(0)["dir"];
  expect_unbroken_replay(incident, 5 + 12 * (segments + 1));
  const std::vector<json> kept = replayed("utc");
  EXPECT_EQ(kept, std::vector(recorded.begin(),
                              recorded.begin() + std::min(std::ssize(kept), std::ssize(recorded))));
  expect(0, "camlane clip " + incident + " --from -600 -o clip");
  EXPECT_EQ(spans_in("clip"), spans_in(incident));
}

}  // namespace
}  // namespace camlane::tests
