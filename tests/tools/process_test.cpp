// The program among stalled readers, closed descriptors, limits and hang-ups.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

class TheProcess : public Workspace {
 protected:
  ~TheProcess() override {
    for (const int descriptor : held_) close(descriptor);
  }

  void configure(const std::string& rest = "", const std::string& camera = "") const {
    write("c.yaml",
          "backend: cpu\ncameras: [{name: a, uri: 'test://', width: 16, height: 16" + camera + "}]\n" + rest);
  }

  /// A FIFO that is full, and whose reader reads nothing.
  void make_stalled(const std::string& name) {
    ASSERT_EQ(mkfifo((folder / name).c_str(), 0600), 0);
    held_.push_back(open((folder / name).c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    const std::string page(4096, '\n');
    while (::write(held_.back(), page.data(), page.size()) > 0) {
    }
  }

  [[nodiscard]] bool writes_more_frames(int count) const {
    const std::size_t goal = read("a.rgba").size() + count * kFrameBytes;
    return eventually([&] { return read("a.rgba").size() >= goal; });
  }

  static constexpr std::size_t kFrameBytes = 16 * 16 * 4;
  static inline const std::string kRun = "camlane run c.yaml --output a.rgba --overwrite --report r.json";

 private:
  std::vector<int> held_;
};

TEST_F(TheProcess, AStalledStandardErrorOrLogFileHoldsUpNeitherACameraNorASignal) {
  write("c.yaml",
        "backend: cpu\nlog: {file: log, interval: 0.01}\ncameras: ['gst:videotestsrc is-live=true ! "
        "video/x-raw,width=16,height=16']");
  make_stalled("errors");
  ASSERT_EQ(mkfifo((folder / "log").c_str(), 0600), 0);
  const auto running = start("env GST_DEBUG=basesrc:5 " + kRun + " 2>errors");
  EXPECT_TRUE(writes_more_frames(10));
  running->signal(SIGTERM);
  EXPECT_EQ(running->wait(30).status, 0);
  EXPECT_GE(report()["cameras"][0]["frames_out"], 10);
}

TEST_F(TheProcess, ALateReaderGetsTheWholeLog) {
  configure();
  make_stalled("errors");
  const auto running = start(kRun + " --frames 3 2>errors");
  ASSERT_TRUE(eventually([&] { return fs::exists(folder / "r.json"); }));
  const auto reader = start("cat errors >&2");
  EXPECT_EQ(running->wait().status, 0);
  EXPECT_TRUE(reader->logs("summary:"));
  EXPECT_THAT(reader->log(), ::testing::AllOf(HasSubstr("backend: cpu"), HasSubstr("is live")));
}

TEST_F(TheProcess, ALogFileThatTakesNothingIsReported) {
  configure("log: {file: /dev/full}");
  EXPECT_THAT(expect(0, kRun + " --frames 3").err, HasSubstr("log lines that did not reach /dev/full: "));
}

TEST_F(TheProcess, AStalledTraceAndCsvHoldUpNoLiveCameraAndAreFailures) {
  configure("stages: [{type: stats, file: s.csv, overwrite: true}]", ", fps: 500");
  make_stalled("s.csv");
  make_stalled("t.json");
  const auto running = start(kRun + " --trace t.json");
  EXPECT_TRUE(writes_more_frames(500));
  EXPECT_EQ(running->interrupt().status, 1);
  const std::string rows = report()["cameras"][0]["frames_out"].dump();
  EXPECT_THAT(report()["errors"].dump(),
              ::testing::AllOf(HasSubstr(rows + " rows are missing"), HasSubstr("t.json was stalled")));
}

TEST_F(TheProcess, AnOfflineRunWaitsForItsCsvAndLosesNoRow) {
  constexpr int kRows = 30'000;
  configure("stages: [{type: stats, file: s.csv, overwrite: true}]\nlog: {interval: 0.2}", ", live: false");
  ASSERT_EQ(mkfifo((folder / "s.csv").c_str(), 0600), 0);
  const auto running = start("camlane run c.yaml --frames " + std::to_string(kRows));
  ASSERT_TRUE(running->logs("info 0.0 fps at"));
  EXPECT_EQ(count_of(expect(0, "cat s.csv").out, "\n"), 1 + kRows);
  EXPECT_EQ(running->wait().status, 0);
}

TEST_F(TheProcess, ASignalEndsAnOfflineRunThatWaitsForItsCsv) {
  configure("stages: [{type: stats, file: s.csv, overwrite: true}]\nlog: {interval: 0.2}", ", live: false");
  make_stalled("s.csv");
  const auto running = start("camlane run c.yaml");
  ASSERT_TRUE(running->logs("info 0.0 fps at"));
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("rows are missing"));
}

TEST_F(TheProcess, ClosedStandardDescriptorsEndUpInNoFile) {
  configure("", ", live: false");
  expect(0, kRun + " --frames 5 --trace t.json <&- >&- 2>&-");
  EXPECT_EQ(read("a.rgba").size(), 5 * kFrameBytes);
  EXPECT_TRUE(json::accept(read("t.json")));
  EXPECT_THAT(expect(1, "camlane check c.yaml >&-").err, HasSubstr("cannot write to standard output"));
}

TEST_F(TheProcess, TheSoftLimitOfDescriptorsIsRaisedAndTheHardOneIsNamed) {
  std::string cameras;
  for (int i = 0; i < 40; ++i) cameras += "- {uri: 'test://', width: 16, height: 16}\n";
  write("c.yaml", "backend: cpu\noutputs: ['{camera}.rgba']\ncameras:\n" + cameras);
  const std::string run = " 32 && camlane run c.yaml --frames 15 --overwrite";
  expect(0, "ulimit -Sn" + run);
  EXPECT_THAT(expect(1, "ulimit -n" + run).err, HasSubstr("the process may have 32 descriptors"));
}

TEST_F(TheProcess, AThreadThatCannotBeHadIsNamed) {
  if (!std::string(SANITIZERS).empty()) GTEST_SKIP() << "a sanitizer needs all the address space";
  configure("stages: [flip]");
  // Each thread's stack is as large as the limit, so only so many fit.
  for (const int gigabytes : {3, 7, 11, 15}) {
    const Outcome outcome =
        sh("ulimit -s 4000000 -v " + std::to_string(gigabytes) + "000000 && " + kRun + " --frames 3");
    EXPECT_EQ(outcome.status, 1) << gigabytes;
    EXPECT_THAT(outcome.err, HasSubstr("cannot start a thread")) << gigabytes;
  }
}

TEST_F(TheProcess, SighupIsLoggedAndUnderNohupIgnored) {
  configure();
  for (const bool is_ignored : {false, true}) {
    fs::remove(folder / "a.rgba");
    const auto running =
        start(std::string("env --") + (is_ignored ? "ignore" : "default") + "-signal=HUP " + kRun);
    ASSERT_TRUE(running->logs("is live"));
    running->signal(SIGHUP);
    EXPECT_TRUE(writes_more_frames(5));
    running->signal(SIGHUP);
    EXPECT_TRUE(is_ignored || running->logs("reloaded the config"));
    const Outcome outcome = running->interrupt();
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(count_of(outcome.err, "reloaded the config") == 0, is_ignored);
  }
}

TEST_F(TheProcess, SighupStopsTheRunOnceItsTerminalHasGone) {
  configure("log: {file: log.txt}");
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const auto running = start("env --default-signal=HUP " + kRun + " <" + ptsname(terminal));
  ASSERT_TRUE(running->logs("is live"));
  running->signal(SIGHUP);
  EXPECT_TRUE(running->logs("reloaded the config"));
  close(terminal);
  running->signal(SIGHUP);
  EXPECT_TRUE(running->logs("the terminal has gone"));
  // Neither is a second Ctrl-C.
  running->signal(SIGHUP);
  running->signal(SIGTERM);
  EXPECT_EQ(running->wait().status, 0);
  EXPECT_THAT(read("log.txt"), HasSubstr("summary:"));
}

TEST_F(TheProcess, QueryValuesAndFragmentPasswordsShowNowhere) {
  const std::string host = "127.0.0.1:" + free_port();
  write("c.yaml",
        "backend: cpu\nlog: {level: trace, file: log.txt, format: json}\nrecord: {dir: rec}\ncameras:\n"
        "- 'http://" +
            host +
            "/v?a=HUSH&b=x HUSH2&c=${KEY}'\n"
            "- 'rtsp://" +
            host +
            "/v?HUSH3'\n"
            "- 'gst:rtspsrc location = \"rtsp://" +
            host +
            "/v?s=HUSH4\" user-id=u user-pw = \"a HUSH5\"'\n"
            "outputs: ['gst:souphttpclientsink location=http://" +
            host + "/v?s=HUSH6']");
  const std::string environment = "KEY='HUSH7/+&HUSH8' GST_DEBUG='4,rtsp*:7,soup*:7,GST_PIPELINE:7' ";
  const Outcome check = sh(environment + "camlane check c.yaml");
  EXPECT_THAT(check.out, HasSubstr("/v?a=***&b=***&c=***"));
  const Outcome run =
      expect(1, environment + "camlane run c.yaml --output null --duration 1 --report r.json --trace t.json");
  EXPECT_THAT(run.err, HasSubstr("rtspsrc"));
  fs::remove(folder / "c.yaml");
  std::string everything = check.out + check.err + run.out + run.err;
  for (const fs::path& file : files_in(".")) everything += read_file(file);
  const std::size_t leak = everything.find("HUSH");
  EXPECT_EQ(leak, std::string::npos) << everything.substr(everything.rfind('\n', leak) + 1, 500);
}

TEST_F(TheProcess, NamesStayTextInTheCsvAndThemselvesInTheLog) {
  std::string cameras;
  for (const char* name : {"=1+1", "@a", "-a,b", "x;=1", "door:1@north"})
    cameras += std::string("- {name: '") + name + "', uri: 'test://', width: 16, height: 16}\n";
  write("c.yaml", "backend: cpu\nstages: [{type: stats, file: s.csv}]\ncameras:\n" + cameras);
  EXPECT_THAT(expect(0, "camlane run c.yaml --frames 1").err, HasSubstr("camera \"door:1@north\" is live"));
  for (const std::string cell : {"'=1+1", "'@a", "\"'-a,b\"", "\"x;=1\"", "door:1@north"})
    EXPECT_THAT(read("s.csv"), HasSubstr("\n" + cell + ",0,"));
}

}  // namespace
}  // namespace camlane::tests
