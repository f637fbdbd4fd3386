#include "tests/support/scripted_cameras.hpp"

namespace camlane::tests {

namespace {

/// Cameras that never give a frame.
class CameraRefusals : public Workspace {
 protected:
  void SetUp() override { NEEDS_SCRIPTED_CAMERAS() }

  [[nodiscard]] std::unique_ptr<Process> watch(const std::string& cameras) const {
    write("c.yaml", "backend: cpu\nlog: {interval: 0}\ncameras: [" + cameras + "]");
    return start("camlane run c.yaml");
  }

  struct Holdings {
    std::ptrdiff_t threads = 0;
    std::ptrdiff_t descriptors = 0;
  };

  /// The most over half a second, since an attempt holds more than the wait between two.
  static Holdings peak_of(const Process& process) {
    const auto count = [&](const char* kind) {
      const fs::directory_iterator entries(fs::path("/proc") / std::to_string(process.pid()) / kind);
      return std::distance(entries, fs::directory_iterator());
    };
    Holdings peak;
    for (int look = 0; look < 10; ++look) {
      peak.threads = std::max(peak.threads, count("task"));
      peak.descriptors = std::max(peak.descriptors, count("fd"));
      pause_for(0.05);
    }
    return peak;
  }
};

TEST_F(CameraRefusals, EachNamesItsCause) {
  struct Row {
    std::string script;
    std::string after_uri;
    std::string cause;
  };
  const std::string mistaken = "', user: viewer, password: 'Mistaken";
  const std::vector<Row> rows = {
      {"basic", mistaken, "wrong password"},
      {"digest-qop", mistaken, "wrong password"},
      {"digest-sha256", mistaken, "wrong password"},
      {"scheme=http codec=mjpeg digest-qop", mistaken, "wrong password"},
      {"", "/elsewhere", "404"},
      {"scheme=http codec=mjpeg", "/elsewhere", "404"},
      {"scheme=http web-page", "", "web page"},
      {"udp-only", "', transport: 'tcp", "transport"},
  };
  std::vector<std::string> scripts(rows.size());
  std::ranges::transform(rows, scripts.begin(), &Row::script);
  const ScriptedCameras cameras(folder, scripts);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    SCOPED_TRACE(rows[i].script);
    const auto running = watch("{uri: '" + cameras[i].uri + rows[i].after_uri + "'}");
    EXPECT_TRUE(running->logs("cam0") && running->logs(rows[i].cause, 10)) << running->log();
    const Outcome outcome = running->interrupt();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, Not(HasSubstr("Mistaken")));
  }
}

TEST_F(CameraRefusals, AClosedPortSaysSo) {
  for (const std::string scheme : {"rtsp", "rtsps", "http", "https"}) {
    const auto running = watch("'" + scheme + "://127.0.0.1:" + free_port() + "/cam'");
    EXPECT_TRUE(running->logs("cannot connect", 10)) << running->log();
    EXPECT_EQ(running->interrupt().status, 1);
  }
}

TEST_F(CameraRefusals, OtherProtocolsGetTheLineToUse) {
  for (const std::string scheme : {"rtmp", "srt", "udp"}) {
    const Outcome outcome = watch("'" + scheme + "://127.0.0.1:" + free_port() + "'")->wait(30);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("gst:"));
  }
}

TEST_F(CameraRefusals, AnAnswerThatTricklesForEverIsGivenUpAndLeaksNothing) {
  // With so many of each protocol, two attempts that leak stand well above the slack.
  const std::size_t endless = 8;
  const int slack = 3;
  std::vector<std::string> scripts(endless / 2, "trickle");
  scripts.resize(endless, "trickle scheme=http");
  scripts.insert(scripts.end(), {"trickle-once", "trickle-once scheme=http codec=mjpeg"});
  const ScriptedCameras cameras(folder, scripts);
  std::string entries;
  for (std::size_t i = 0; i < scripts.size(); ++i)
    entries += "{uri: '" + cameras[i].uri + "', timeout_s: 1}, ";
  const auto running = watch(entries);
  const auto fewest_attempts = [&] {
    int fewest = cameras.connections_to(0);
    for (std::size_t i = 1; i < endless; ++i) fewest = std::min(fewest, cameras.connections_to(i));
    return fewest;
  };

  ASSERT_TRUE(running->logs("\"cam8\" is live") && running->logs("\"cam9\" is live")) << running->log();
  const Holdings before = peak_of(*running);
  const int enough = fewest_attempts() + 2;
  ASSERT_TRUE(eventually([&] { return fewest_attempts() >= enough; }, 60)) << running->log();
  const Holdings after = peak_of(*running);
  EXPECT_LE(after.threads, before.threads + slack);
  EXPECT_LE(after.descriptors, before.descriptors + slack);
  EXPECT_EQ(running->interrupt().status, 1);
}

}  // namespace

}  // namespace camlane::tests
