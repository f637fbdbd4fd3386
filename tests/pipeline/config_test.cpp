#include <random>

#include "pipeline/base/secrets.hpp"
#include "tests/pipeline/fakes.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

class ConfigFile : public Workspace {
 protected:
  [[nodiscard]] Config load(const std::string& bytes, const Overrides& overrides = {}) const {
    return load_config(write("c.yaml", bytes), fake_catalog(), overrides);
  }
  [[nodiscard]] std::string refusal(const std::string& bytes, const Overrides& overrides = {}) const {
    return error_of([&] { return load(bytes, overrides); });
  }
};

TEST_F(ConfigFile, AnUnknownKeyGetsItsPlaceAndTheNearestSpelling) {
  EXPECT_THAT(
      refusal("cameras: [a]\nstages:\n  - type: plus\n    sigma_colour: 1\n"),
      HasSubstr("c.yaml:4:5: stages[0] (plus): unknown key \"sigma_colour\"; did you mean \"sigma_color\"?"));
}

TEST_F(ConfigFile, AllErrorsComeTogether) {
  const std::string errors = refusal(
      "backend: gpu\ncameras: [{name: a}, {name: a, uri: b}]\nstages: [plsu]\noutputs: [{uri: x, from: "
      "nowhere}]\nlog: {interval: -1}\n");
  for (const char* part :
       {":1:", "\"uri\" is missing", "used twice", "did you mean \"plus\"", "nowhere", ":5:"})
    EXPECT_THAT(errors, HasSubstr(part));
}

TEST_F(ConfigFile, WaysOfTypingGiveTheSame) {
  const std::string clean = "backend: cpu\ncameras: [a]\nstages:\n  - {type: plus, plus: 5, flag: true}\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += {letter, '\0'};
  std::string crlf = clean;
  replace_all(crlf, "\n", "\r\n");
  for (const std::string& bytes :
       {clean, "\xEF\xBB\xBF" + clean, crlf, utf16, "---\n" + clean + "...\n",
        std::string("backend: CPU\ncameras: [a]\nstages: [{type: Plus, plus: \"5\", flag: Yes}]"),
        std::string("x-base: &base {plus: 5, flag: off}\nbackend: cpu\ncameras: [a]\nstages: [{<<: *base, "
                    "type: plus, flag: on}]")}) {
    const Config config = load(bytes);
    EXPECT_EQ(config.backend, Backend::cpu);
    EXPECT_EQ(config.stages.at(0).params.get<SumParams>().plus, 5);
    EXPECT_TRUE(config.stages.at(0).params.get<SumParams>().flag);
  }
}

TEST_F(ConfigFile, TypingMistakesAreNamedWithTheirLine) {
  EXPECT_THAT(refusal("cameras:\n\t- a\n"), ::testing::ContainsRegex(":2:.*tab"));
  EXPECT_THAT(refusal("cameras: [a]\nlog:\n  interval: 1,5\n"), ::testing::ContainsRegex(":3:.*comma"));
  EXPECT_THAT(refusal("cameras: [a]\nlog: {interval: 1,5}\n"), ::testing::ContainsRegex(":2:.*comma"));
  EXPECT_THAT(refusal("cameras: [a]\ngpu: 0\ngpu: 1\n"), ::testing::ContainsRegex(":3:.*twice.*line 2"));
  EXPECT_THAT(refusal("cameras: [a]\nversion: 2\n"), HasSubstr("\"version\""));
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
}

TEST_F(ConfigFile, LimitsAreRefused) {
  std::string bomb = "x-0: &a0 [1, 1]\n";
  for (int level = 1; level < 60; ++level)
    bomb += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", level, level - 1);
  EXPECT_THAT(refusal(bomb), HasSubstr("aliases expanded"));
  EXPECT_THAT(refusal("cameras: " + std::string(100'000, '[')), HasSubstr("nested too deeply"));
  EXPECT_THAT(refusal(std::string(2 << 20, '#')), HasSubstr("1 MiB"));
  EXPECT_THAT(refusal("cameras: [" + join(std::vector<std::string>(257, "a")) + "]"),
              HasSubstr("the limit is 256"));
  EXPECT_THAT(refusal("cameras: [{uri: a, width: 20000}]"), HasSubstr("16384"));
}

TEST_F(ConfigFile, ANameCannotLeadOutOfAFolder) {
  for (const char* name : {"../up", "..", "/root", "a/b"})
    EXPECT_THAT(refusal(fmt::format("cameras: [{{name: '{}', uri: a}}]", name)), HasSubstr("cannot be used"));
}

TEST_F(ConfigFile, SetGoesByNameOrPositionAndBeatsPerCamera) {
  const std::string yaml = "cameras: [a, b]\nstages: [plus, {type: plus, per_camera: {cam1: {plus: 9}}}]";
  const Config config = load(yaml, {.sets = {"stages.0.plus=3", "stages.plus-2.plus=4", "log.interval=2"}});
  EXPECT_EQ(config.stages[0].params.get<SumParams>().plus, 3);
  EXPECT_EQ(config.stages[1].params_for("cam1").get<SumParams>().plus, 4);
  EXPECT_EQ(config.section<log::Settings>().table_interval_s, 2);
  EXPECT_THAT(refusal(yaml, {.sets = {"stages.plsu.plus=1"}}), HasSubstr("did you mean \"plus\""));
}

TEST_F(ConfigFile, PathsStartAtTheConfigOrAtHome) {
  setenv("HOME", "/home/someone", 1);
  const Config config = load("cameras: [a]\nstages: [{type: plus, file: x}, {type: plus, file: ~/y}, plus]",
                             {.sets = {"stages.2.file=z"}});
  EXPECT_EQ(config.stages[0].params.get<SumParams>().file, folder / "x");
  EXPECT_EQ(config.stages[1].params.get<SumParams>().file, "/home/someone/y");
  EXPECT_EQ(config.stages[2].params.get<SumParams>().file, "z");
}

TEST_F(ConfigFile, OnlyWhatIsUsedNeedsItsVariable) {
  const std::string yaml =
      "cameras: [\"${CAMLANE_UNSET}\"]\noutputs: [\"${CAMLANE_UNSET}\"]\nweb: {token: "
      "\"${CAMLANE_UNSET}\"}\nrecord: {token: \"${CAMLANE_UNSET}\"}";
  EXPECT_THAT(refusal(yaml), HasSubstr("CAMLANE_UNSET"));
  const auto feed = [](const std::vector<std::string>& cameras) {
    return std::map<std::string, std::string>{{cameras[0], "a.mp4"}};
  };
  EXPECT_EQ(load(yaml, {.outputs = {"null"}, .for_replay = true, .feed_cameras = feed}).cameras[0].uri,
            "a.mp4");
  setenv("CAMLANE_SET", "p: #}", 1);
  EXPECT_EQ(load("cameras: [\"x${CAMLANE_SET}\"]").cameras[0].uri, "xp: #}");
}

TEST(Params, APathsDefaultIsShown) {
  struct Mine {
    fs::path file = "out/a.csv";
  };
  EXPECT_EQ(param::path("file", &Mine::file, "").default_text(), "out/a.csv");
}

TEST(Params, AKeysDefaultIsItsMembersAndAnUnboundStructIsABug) {
  enum class Shape { round, flat };
  struct Mine {
    int count = 7;
    std::optional<double> gain;
    Shape shape = Shape::flat;
  };
  const ParamTable table = {
      param::number("count", &Mine::count, 0, 9, ""), param::number("gain", &Mine::gain, 0, 9, ""),
      param::choice("shape", &Mine::shape, {{"round", Shape::round}, {"flat", Shape::flat}}, "")};
  EXPECT_EQ(table[0].default_text(), "7");
  EXPECT_EQ(table[0].expects(), "a whole number from 0 to 9");
  EXPECT_EQ(table[1].default_text(), "");
  EXPECT_EQ(table[2].default_text(), "flat");
  Problems problems("p");
  const Params params = read_params(parse_yaml("{gain: 1.5, shape: Round}", problems), table, "", problems);
  EXPECT_EQ(params.get<Mine>().count, 7);
  EXPECT_EQ(params.get<Mine>().gain, 1.5);
  EXPECT_EQ(params.get<Mine>().shape, Shape::round);
  EXPECT_THROW(static_cast<void>(params.get<SumParams>()), std::logic_error);
}

TEST(Secrets, PasswordsAreHiddenWhereverTheyStand) {
  EXPECT_EQ(redact("open rtsp://me:a@b/c#d@host/x failed"), "open rtsp://me:***@host/x failed");
  EXPECT_EQ(redact("http://host/cam?user=a&loginpas=b&pass=c&x=1"),
            "http://host/cam?user=***&loginpas=***&pass=***&x=***");
  EXPECT_EQ(redact("./rtsp:/admin:Sekret@host/cam: no such file"),
            "./rtsp:/admin:***@host/cam: no such file");
  EXPECT_EQ(redact("rtspsrc user-pw=hunter2 ! x"), "rtspsrc user-pw=*** ! x");
}

TEST(Histogram, IsGoodToOnePerCent) {
  Histogram times;
  for (int i = 1; i <= 1000; ++i) times.add(i * Nanos{37'000});
  EXPECT_NEAR(times.percentiles().p50, 18.5, 0.185);
  EXPECT_NEAR(times.percentiles().p99, 36.63, 0.366);
  EXPECT_DOUBLE_EQ(times.percentiles().max, 37);
}

TEST(Yaml, AnyTextIsReadBackAsItWasWritten) {
  const std::vector<std::string> parts = {"a",  " ",  ":",  "#",    "{",      "]",    ",",  "'",
                                          "\"", "\\", "\n", "\t",   "-",      "?",    "*",  "&",
                                          "!",  "%",  "~",  "null", "\u00e4", "${X}", "1.0"};
  std::mt19937 random(18);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (unsigned length = random() % 5; length > 0; --length) text += parts[random() % parts.size()];
    Node map;
    map.set(text, {Node::Kind::list, "", {Node::scalar(text)}});
    Problems problems("written");
    const Node read = parse_yaml(to_yaml(map), problems);
    ASSERT_TRUE(read.find(text) != nullptr && read.find(text)->items.size() == 1) << to_yaml(map);
    EXPECT_EQ(read.find(text)->items[0].text, text) << to_yaml(map);
    EXPECT_EQ(read.find(text)->items[0].kind, Node::Kind::scalar) << to_yaml(map);
  }
}

}  // namespace
}  // namespace camlane::tests
