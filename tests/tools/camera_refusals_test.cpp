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

  /// The least over a second, since an attempt holds more than the wait between two.
  static std::ptrdiff_t least_entries_in(const fs::path& listed) {
    std::ptrdiff_t least = std::numeric_limits<std::ptrdiff_t>::max();
    for (int look = 0; look < 20; ++look) {
      least = std::min(least, std::distance(fs::directory_iterator(listed), fs::directory_iterator()));
      pause_for(0.05);
    }
    return least;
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

TEST_F(CameraRefusals, AnAnswerThatTricklesForEverLeaksNothing) {
  const std::vector<std::string> scripts = {"trickle", "trickle", "trickle scheme=http",
                                            "trickle scheme=http"};
  const ScriptedCameras cameras(folder, scripts);
  std::string entries;
  for (std::size_t i = 0; i < scripts.size(); ++i)
    entries += "{uri: '" + cameras[i].uri + "', timeout_s: 0.3}, ";
  const auto running = watch(entries + "{" + kSmallCamera + "}");
  const auto fewest_attempts = [&] {
    int fewest = cameras.connections_to(0);
    for (std::size_t i = 1; i < scripts.size(); ++i) fewest = std::min(fewest, cameras.connections_to(i));
    return fewest;
  };
  const fs::path proc = fs::path("/proc") / std::to_string(running->pid());

  ASSERT_TRUE(eventually([&] { return fewest_attempts() >= 2; }, 60)) << running->log();
  const std::ptrdiff_t threads = least_entries_in(proc / "task");
  const std::ptrdiff_t descriptors = least_entries_in(proc / "fd");
  // A leak at each attempt, in either protocol, then comes to more than the attempts in progress hold.
  const int enough = fewest_attempts() + 3;
  ASSERT_TRUE(eventually([&] { return fewest_attempts() >= enough; }, 60)) << running->log();
  EXPECT_LE(least_entries_in(proc / "task"), threads + std::ssize(scripts));
  EXPECT_LE(least_entries_in(proc / "fd"), descriptors + std::ssize(scripts));
  EXPECT_EQ(running->interrupt().status, 1);
}

}  // namespace

}  // namespace camlane::tests
