#include "tests/support/media.hpp"
#include "tests/support/stand_in_machines.hpp"

namespace camlane::tests {
namespace {

json check_of(const json& report, const std::string& subject) {
  for (const json& check : report.at("checks")) {
    if (check.at("subject") == subject) return check;
  }
  throw std::runtime_error("no check of " + subject + " in " + report.dump(2));
}

using FullDoctor = OnBackends;
ON_BOTH_BACKENDS(FullDoctor);

/// On the CPU an Orin's stand-ins are the hardware. On a GPU its own decoder is.
TEST_P(FullDoctor, PassesASoundMachineAndLeavesOneFile) {
  constexpr double kLongestWait = 600;
  fs::create_directory(folder / "tmp");
  const Outcome outcome = start((on_gpu() ? "env " : as_machine("orin")) +
                                "TMPDIR=tmp camlane doctor --full --backend " + GetParam())
                              ->wait(kLongestWait);
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const json result = report("camlane-doctor.json");
  EXPECT_EQ(result["version"], 1);
  EXPECT_EQ(result["passed"], true);
  EXPECT_EQ(result["recommended_transfers"], "auto");
  for (const char* subject : {"kernels at more sizes", "h264 colour bars", "h265 colour bars",
                              "jpeg colour bars", "x264enc segments", "x265enc segments"})
    EXPECT_EQ(check_of(result, subject)["result"], "ok") << subject;
  if (!on_gpu()) {
    EXPECT_EQ(check_of(result, "nvv4l2h265enc segments")["result"], "ok");
  }
  const json figures = check_of(result, "four 1080p feeds")["figures"];
  EXPECT_EQ(figures["backend"], GetParam());
  EXPECT_GT(figures["cpu_cores"], 0);
  EXPECT_EQ(count_of(outcome.out, "\n"), result["checks"].size() + 2) << outcome.out;
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

using Doctor = Workspace;

TEST_F(Doctor, ALiveCamerasFilesFromEarlierRunsAreNoFault) {
  write("c.yaml",
        "cameras: [{uri: 'test://', width: 64, height: 48}]\noutputs: ['out/{time}.jpg']\nbackend: cpu");
  expect(0, "camlane run c.yaml --frames 1");
  EXPECT_THAT(sh("camlane doctor c.yaml").out, ::testing::ContainsRegex("ok +output"));
}

TEST_F(Doctor, ACrashCostsOnlyItsOwnPartAndNoSecretIsReported) {
  write("c.yaml",
        "cameras: [{name: a, uri: 'rtsp://me:${PASSWORD}@127.0.0.1:" + free_port() + "/cam?key=hunter3'}]");
  const Outcome outcome =
      start(as_machine("orin", "decoder-crashes") +
            "PASSWORD=hunter2 CUDA_VISIBLE_DEVICES= camlane doctor c.yaml --full --report r.json")
          ->wait(600);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(report()["passed"], false);
  EXPECT_THAT(check_of(report(), "the test of decoders")["detail"].get<std::string>(),
              HasSubstr("it crashed"));
  EXPECT_EQ(check_of(report(), "camera \"a\"")["result"], "fail");
  EXPECT_EQ(check_of(report(), "four 1080p feeds")["result"], "ok");
  EXPECT_THAT(read("r.json") + outcome.out + outcome.err, Not(HasSubstr("hunter")));
}

TEST_F(Doctor, AnInterruptedTestDoesNotPass) {
  fs::create_directory(folder / "tmp");
  write("r.json", "{}");
  const auto doctor = start("env TMPDIR=tmp camlane doctor --full --backend cpu --report r.json");
  ASSERT_TRUE(eventually([&] { return !fs::is_empty(folder / "tmp"); }));
  EXPECT_EQ(doctor->interrupt().status, 1);
  EXPECT_EQ(read("r.json"), "{}");
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

TEST_F(Doctor, AReportThatCannotBeWrittenIsRefusedFirst) {
  write("notes.txt", "mine");
  EXPECT_THAT(expect(2, "camlane doctor --full --report notes.txt").err, HasSubstr("is not JSON"));
  EXPECT_THAT(expect(2, "camlane doctor --report r.json").err, HasSubstr("--full"));
  EXPECT_THAT(expect(2, "camlane doctor --full --report ''").err, HasSubstr("--report"));
  EXPECT_THAT(expect(2, "TMPDIR=none camlane doctor --full").err, HasSubstr("TMPDIR"));
  EXPECT_EQ(read("notes.txt"), "mine");
}

TEST_F(Doctor, AnOrinNanoOnlyLacksAnEncoder) {
  expect(0, as_machine("orin-nano") + "camlane doctor --full --backend cpu --scratch . --part encoders");
  EXPECT_EQ(count_of(read("encoders.jsonl"), "\"result\":\"ok\""), 2);
  EXPECT_EQ(count_of(read("encoders.jsonl"), "\n"), 2);
}

struct BrokenPart {
  std::string fault;
  std::string part;
  std::string finding;
};

class BrokenMachine : public Workspace, public ::testing::WithParamInterface<BrokenPart> {};
INSTANTIATE_TEST_SUITE_P(
    With, BrokenMachine,
    ::testing::Values(BrokenPart{"converter-converts-colours", "decoders",
                                 "bt709 limited: nvv4l2decoder: frame 0 shows RGB"},
                      BrokenPart{"decoder-repeats", "decoders", "frame 19 shows the picture of frame 18"},
                      BrokenPart{"deaf", "encoders", "the key frame was asked for at frame 34"},
                      BrokenPart{"noise", "encoders", "its key frame does not decode"},
                      BrokenPart{"no-parameter-sets", "encoders", "nvv4l2h264enc segments"},
                      BrokenPart{"decoder-swallows", "decoders", "jpeg colour bars.*and wrote none"},
                      BrokenPart{"decoder-tires", "decoders", "nvv4l2decoder cannot decode"}),
    [](const auto& broken) { return broken.param.fault.substr(broken.param.fault.rfind('-') + 1); });

/// Only the part that must find it runs, as the whole test would start it.
TEST_P(BrokenMachine, FailsDoctorsTest) {
  const BrokenPart& broken = GetParam();
  expect(0, as_machine("orin", broken.fault) + "camlane doctor --full --backend cpu --scratch . --part " +
                broken.part);
  EXPECT_THAT(read(broken.part + ".jsonl"),
              ::testing::ContainsRegex("\"result\":\"fail\"[^\n]*" + broken.finding));
}

}  // namespace
}  // namespace camlane::tests
