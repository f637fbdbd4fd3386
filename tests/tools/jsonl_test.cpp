#include <numeric>

#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

class Jsonl : public Workspace {
 protected:
  void SetUp() override {
    const std::string start = "backend: cpu\nlog: {interval: 0}\ncameras: ";
    write("c.yaml", start + "[{name: a, " + kQuickCamera + "}, {name: b, " + kQuickCamera + "}]");
    write("live.yaml", start + "[{name: a, " + kSmallCamera + "}]");
  }

  [[nodiscard]] std::vector<json> lines_of(const fs::path& name) const {
    const std::string text = read(name);
    EXPECT_THAT(text, ::testing::EndsWith("\n")) << name;
    std::istringstream stream(text);
    std::vector<json> lines;
    for (std::string line; std::getline(stream, line);) lines.push_back(json::parse(line));
    return lines;
  }

  [[nodiscard]] std::vector<int> frames_of(const fs::path& name, const std::string& camera = "a") const {
    std::vector<int> numbers;
    for (const json& line : lines_of(name)) {
      if (line["camera"] == camera) numbers.push_back(line["frame"]);
    }
    return numbers;
  }

  [[nodiscard]] bool has_lines(const std::string& name, int count) const {
    return eventually(
        [&] { return fs::exists(folder / name) && std::ranges::count(read(name), '\n') >= count; });
  }

  [[nodiscard]] double seconds_of(const std::string& date) const {
    return std::stod(expect(0, "date +%s.%N -d " + in_quotes(date)).out);
  }
};

TEST_F(Jsonl, HasALineForEachFrameAndKeepsOldFiles) {
  const std::string command = "camlane run c.yaml --frames 2 --output 'out/{camera}.jsonl'";
  expect(0, command);
  EXPECT_EQ(read("out/b.jsonl"), R"({"camera":"b","frame":0,"time_s":0,"utc":null,"boxes":[]}
{"camera":"b","frame":1,"time_s":0.033333,"utc":null,"boxes":[]}
)");
  EXPECT_THAT(expect(2, command).err, HasSubstr("exists already"));
  expect(0, command + " --overwrite");
  EXPECT_EQ(lines_of("out/a.jsonl").size(), 2);
  EXPECT_THAT(expect(2, "camlane run c.yaml --output o.jsonl --output o.jsonl").err,
              HasSubstr("written twice"));
}

TEST_F(Jsonl, CamerasShareAPathThatNamesNone) {
  expect(0, "camlane run c.yaml --frames 700 --output 'out/{run}.jsonl'");
  ASSERT_EQ(files_in("out").size(), 1);
  std::vector<int> all(700);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(frames_of(files_in("out")[0], "a"), all);
  EXPECT_EQ(frames_of(files_in("out")[0], "b"), all);
}

TEST_F(Jsonl, TakesEveryAndFps) {
  const Outcome outcome = expect(0,
                                 "camlane run c.yaml --frames 20 --set 'outputs=[{uri: every.jsonl, every: "
                                 "8}, {uri: fps.jsonl, fps: 5}, "
                                 "{uri: both.jsonl, every: 2, fps: 4}, {uri: \"null\", every: 5}]'");
  EXPECT_THAT(frames_of("every.jsonl"), ::testing::ElementsAre(0, 8, 16));
  EXPECT_THAT(frames_of("fps.jsonl", "b"), ::testing::ElementsAre(0, 6, 12, 18));
  EXPECT_THAT(frames_of("both.jsonl"), ::testing::ElementsAre(0, 8, 14));
  EXPECT_THAT(outcome.err, HasSubstr("\"every\" has no effect"));
}

TEST_F(Jsonl, ALiveFeedsLinesComeAtOnceWithTheTimesThatItsReplayGives) {
  const double before = seconds_of("now");
  const auto running = start("camlane run live.yaml --output live.jsonl --set record.dir=rec");
  ASSERT_TRUE(has_lines("live.jsonl", 3));
  EXPECT_EQ(running->interrupt().status, 0);
  const json first = lines_of("live.jsonl")[0];
  EXPECT_THAT(first["utc"], ::testing::MatchesRegex(R"([0-9-]{10}T[0-9:]{8}\.[0-9]{3}Z)"));
  const double taken = seconds_of(first["utc"]);
  EXPECT_THAT(taken, ::testing::AllOf(::testing::Ge(before - 0.001), ::testing::Le(seconds_of("now"))));
  expect(0, "camlane replay live.yaml rec --output replay.jsonl");
  EXPECT_NEAR(seconds_of(lines_of("replay.jsonl").at(first["frame"])["utc"]), taken, 0.01);
}

TEST_F(Jsonl, ADeletedFileIsReportedAndBegunAgain) {
  const auto running = start("camlane run live.yaml --output o.jsonl");
  ASSERT_TRUE(has_lines("o.jsonl", 1));
  fs::remove(folder / "o.jsonl");
  ASSERT_TRUE(has_lines("o.jsonl", 1));
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("o.jsonl was deleted"));
  EXPECT_GT(frames_of("o.jsonl").at(0), 0);
}

TEST_F(Jsonl, AFileThatCannotGrowIsAnErrorAndKeepsWholeLines) {
  const Outcome outcome =
      expect(1, "bash -c 'ulimit -f 8; exec camlane run c.yaml --frames 200 --output o.jsonl'");
  EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
  EXPECT_GT(lines_of("o.jsonl").size(), 100);
}

TEST_F(Jsonl, AFifoGetsEveryLineAndOneThatNobodyReadsDoesNotBlockTheExit) {
  expect(0, "mkfifo pipe.jsonl");
  const auto reader = start("cat pipe.jsonl");
  expect(0, "camlane run c.yaml --frames 50 --output pipe.jsonl");
  EXPECT_EQ(std::ranges::count(reader->wait().out, '\n'), 100);
  expect(1, "camlane run live.yaml --frames 15 --output pipe.jsonl --output null --report r.json");
  EXPECT_EQ(report()["outputs"][1]["frames"], report()["cameras"][0]["frames_out"]);
}

TEST_F(Jsonl, CheckAndProfileWriteNothing) {
  expect(0, "camlane check c.yaml --set 'outputs=[out/o.jsonl]'");
  expect(0, "camlane profile c.yaml --frames 5 --set 'outputs=[\"out/{run}.jsonl\"]'");
  EXPECT_FALSE(fs::exists(folder / "out"));
}

}  // namespace
}  // namespace camlane::tests
