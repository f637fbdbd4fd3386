#include "media/pictures/nvjpeg_encoder.hpp"
#include "tests/tools/served.hpp"

namespace camlane::tests {

namespace {

class Web : public Served {
 protected:
  /// A client that sends this much and then neither writes nor reads.
  [[nodiscard]] int stall_after(const std::string& bytes) const {
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address = {AF_INET, htons(std::stoi(port)), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
    return connection;
  }

  /// All that the server sends until it closes the connection, which this closes too.
  static std::string answer_on(int connection) {
    std::string answer;
    std::array<char, 4096> part = {};
    for (ssize_t got = 0; (got = recv(connection, part.data(), part.size(), 0)) > 0;)
      answer.append(part.data(), got);
    close(connection);
    return answer;
  }

  cv::Size size_of(const std::string& path) {
    const std::string jpeg = get(path).body;
    return cv::imdecode(std::vector<char>(jpeg.begin(), jpeg.end()), cv::IMREAD_COLOR).size();
  }
};
ON_BOTH_BACKENDS(Web);

TEST_P(Web, TheRoutesAnswer) {
  serve(
      "cameras: [{name: front, uri: 'test://', width: 1440, height: 200, fps: 10}]\nstages: [{type: crop, "
      "width: 100, height: 50}]");
  ASSERT_TRUE(becomes_healthy());
  EXPECT_THAT(get("/").body, HasSubstr("<title>camlane"));
  EXPECT_EQ(size_of("/snapshot/front.jpg"), cv::Size(1440, 200));
  EXPECT_EQ(size_of("/snapshot/front.jpg?stage=decode"), cv::Size(720, 100));
  EXPECT_EQ(size_of("/snapshot/front.jpg?stage=decode&size=full"), cv::Size(1440, 200));
  EXPECT_EQ(size_of("/snapshot/front.jpg?stage=crop"), cv::Size(100, 50));
  EXPECT_EQ(get("/snapshot/nobody.jpg").status, 404);
  EXPECT_EQ(json::parse(get("/api/report").body)["cameras"][0]["state"], "live");
  EXPECT_EQ(running->interrupt().status, 0);
}

TEST_P(Web, NothingIsEncodedWhileNobodyWatches) {
  serve("cameras: [{" + kSmallCamera + "}]\nstages: [flip]");
  ASSERT_TRUE(becomes_healthy());
  pause_for(0.3);
  const json stages = json::parse(get("/api/report").body)["stages"];
  for (const json& stage : stages) EXPECT_TRUE(stage["type"] != "preview" || stage["frames"] == 0) << stage;
}

TEST_P(Web, WatchingChangesNeitherAStagesFiguresNorTheBottleneck) {
  serve(
      "cameras: [{name: a, uri: 'test://', width: 1280, height: 720, fps: 5}]\nstages: [flip]\n"
      "outputs: [{uri: 'null', from: decode, download: false}]");
  ASSERT_TRUE(becomes_healthy());
  EXPECT_TRUE(eventually([&] { return get("/snapshot/a.jpg?stage=flip&after=").status == 200; }));
  EXPECT_TRUE(eventually([&] { return json::parse(get("/api/status").body)["measured"] == true; }));
  EXPECT_EQ(running->interrupt().status, 0);
  EXPECT_GT(row_of(report()["stages"], "preview")["frames"], 0);
  EXPECT_EQ(row_of(report()["stages"], "flip")["frames"], 0);
  EXPECT_NE(report()["bottleneck"], "preview");
}

TEST_P(Web, ADraftReadsNeitherFilesNorTheEnvironmentOfItsOwnAccord) {
  fs::copy(source_folder() / "configs/virtual-rig", folder);
  fs::copy(folder / "lens.yaml", folder / "other.yaml");
  serve(
      "cameras: [{name: front, uri: 'test://rig/front', fps: 4}]\n"
      "stages: [{type: surround, rig: rig.yaml, width: 60, height: 80}]");
  const json draft = json::parse(get("/api/rig").body);
  const auto message_with = [&](const json& change) {
    json camera = draft["cameras"][0];
    camera.update(change);
    const json body = {{"vehicle", draft["vehicle"]}, {"cameras", {camera}}};
    return json::parse(
        client.Post("/api/rig", body.dump(), "application/json")->body)["cameras"][0]["message"];
  };
  EXPECT_THAT(message_with(json::object()), HasSubstr("looks out front; 6 ground points, error 0.0 cm"));
  EXPECT_EQ(message_with({{"lens", "other.yaml"}}), "choose its lens file, other.yaml");
  EXPECT_THAT(message_with({{"keys", {{"mask", "other.yaml"}}}}), HasSubstr("is kept, but not shown"));
  EXPECT_THAT(message_with({{"keys", {{"fov_deg", "${PATH}"}}}}), HasSubstr("not \"${PATH}\""));
  EXPECT_THAT(
      client.Post("/api/rig/open?name=r", "vehicle: {length: '${PATH}'}", "application/octet-stream")->body,
      HasSubstr("not \"${PATH}\""));
  EXPECT_EQ(client.Post("/api/rig/lens?name=l", read("lens.yaml"), "text/plain")->status, 415);
}

TEST_P(Web, NvjpegStartsBeforeAnyoneWatches) {
  if (!on_gpu() || !media::NvjpegEncoder::is_installed()) GTEST_SKIP() << "it needs nvJPEG";
  write("c.yaml", "cameras: [{" + kSmallCamera + "}]\nlog: {level: debug}");
  EXPECT_THAT(expect(0, camlane("run c.yaml --frames 1 --web " + port)).err, HasSubstr("nvJPEG has started"));
}

TEST_P(Web, OutputsMayHaveTheNamesOfThePlannersSteps) {
  // Large enough that the page's picture is scaled, which is the planner's preview step.
  serve(
      "cameras: [{name: a, uri: 'test://', width: 1280, height: 720, fps: 10}]\n"
      "stages: [flip]\noutputs: [{uri: 'null', name: preview}, {uri: 'null', name: download}]");
  ASSERT_TRUE(becomes_healthy());
  EXPECT_EQ(get("/snapshot/a.jpg").status, 200);
  EXPECT_EQ(count_of(get("/metrics").body, "camlane_stage_frames_total{stage=\"preview\"}"), 1);
  EXPECT_EQ(running->interrupt().status, 0);
  for (const char* name : {"preview", "download"}) {
    EXPECT_EQ(row_of(report()["outputs"], name)["frames"], report()["cameras"][0]["frames_out"]) << name;
    EXPECT_EQ(row_of(report()["stages"], name)["kind"], "output");
  }
  EXPECT_EQ(row_of(report()["stages"], "preview-2")["kind"], "preview");
}

TEST_P(Web, MetricsPassPromtoolWhateverTheNames) {
  serve(R"(cameras: [{name: 'a "b" <i>', )" + kSmallCamera + "}]\nstages: [flip]\noutputs: [null]");
  ASSERT_TRUE(becomes_healthy());
  EXPECT_THAT(read_file(write("metrics", get("/metrics").body)), HasSubstr(R"(camera="a \"b\" <i>")"));
  if (on_gpu()) return;
  NEEDS_PROGRAM("promtool")
  expect(0, "promtool check metrics < metrics");
}

TEST_P(Web, HealthFailsWithoutFrames) {
  serve("cameras: [{" + kSmallCamera + "}, {uri: 'rtsp://127.0.0.1:" + free_port() + "/cam'}]");
  EXPECT_TRUE(eventually([&] { return get("/healthz").body.starts_with("1 of 2 cameras"); }));
  EXPECT_EQ(get("/healthz").status, 503);
}

TEST_P(Web, HealthFailsWithAFailedOutput) {
  serve("cameras: [{" + kSmallCamera + "}]\noutputs: ['gst:identity error-after=1 ! fakesink', null]");
  EXPECT_TRUE(eventually([&] { return get("/healthz").body.ends_with("1 outputs are failing\n"); }));
}

TEST_P(Web, HealthFailsWithAStalledOutput) {
  serve("cameras: [{" + kSmallCamera + "}]\noutputs: ['gst:identity sleep-time=60000000 ! fakesink']");
  EXPECT_TRUE(eventually([&] { return get("/healthz").body.ends_with("1 outputs are failing\n"); }));
}

TEST_P(Web, HealthFailsWhileFramesDoNotFit) {
  serve("cameras: [{uri: 'gst:videotestsrc is-live=true'}, {" + kSmallCamera + "}]\nstages: [add]");
  EXPECT_TRUE(running->logs("put a resize before it"));
  EXPECT_TRUE(eventually([&] { return get("/healthz").body.starts_with("0 of 2"); }));
  const json join = row_of(json::parse(get("/api/status").body)["feeds"], "add");
  EXPECT_THAT(join["why"], HasSubstr("put a resize before it"));
}

TEST_P(Web, TheTokenGuardsAllButThePageAndHealth) {
  serve("cameras: [{name: front, " + kSmallCamera + "}]", "token: sesame");
  ASSERT_TRUE(becomes_healthy());
  EXPECT_EQ(get("/").status, 200);
  for (const char* path :
       {"/metrics", "/api/report", "/api/layout", "/api/status", "/api/rig", "/snapshot/front.jpg"}) {
    EXPECT_EQ(get(path).status, 401) << path;
    EXPECT_EQ(get(path, {{"Authorization", "Bearer sesam"}}).status, 401) << path;
    EXPECT_EQ(get(path, {{"Authorization", "Bearer sesame"}}).status, 200) << path;
  }
  EXPECT_THAT(running->interrupt().err + read("r.json"), Not(HasSubstr("sesame")));
}

TEST_P(Web, OtherHostsAndLargeRequestsAreTurnedAway) {
  serve("cameras: [{" + kSmallCamera + "}]");
  EXPECT_EQ(get("/api/report", {{"Host", "elsewhere.example"}}).status, 403);
  EXPECT_EQ(get("/api/report", {{"Host", "localhost:" + port}}).status, 200);
  EXPECT_EQ(get("/api/report", {{"Content-Length", "99999999"}}).status, 413);
  EXPECT_THAT(expect(2, "camlane check c.yaml --set web.listen=0.0.0.0:" + port).err,
              HasSubstr("needs a token"));
}

TEST_P(Web, StalledClientsHoldUpNeitherFramesNorHealth) {
  serve("cameras: [{name: front, " + kSmallCamera + ", fps: 10}]\noutputs: [null]");
  ASSERT_TRUE(becomes_healthy());
  std::vector<int> stalled(20);
  for (std::size_t i = 0; i < stalled.size(); ++i)
    stalled[i] = stall_after(std::string("GET /snapshot/front.jpg HTTP/1.1\r\nHost: localhost\r\n") +
                             (i % 2 == 0 ? "\r\n" : ""));
  client.set_read_timeout(3);
  EXPECT_EQ(get("/healthz").status, 200);
  EXPECT_EQ(get("/snapshot/front.jpg").status, 200);
  EXPECT_EQ(running->interrupt().status, 0);
  EXPECT_EQ(total_of(report()["cameras"][0]["dropped"]) + total_of(report()["outputs"][0]["dropped"]), 0);
  for (const int connection : stalled) close(connection);
}

TEST_P(Web, MoreStalledClientsThanConnectionsTakeNoThreadAndKeepNobodyOut) {
  serve("cameras: [{" + kSmallCamera + "}]");
  ASSERT_TRUE(becomes_healthy());
  const auto threads = [&] {
    return std::distance(fs::directory_iterator("/proc/" + std::to_string(running->pid()) + "/task"), {});
  };
  const auto before = threads();
  std::vector<int> stalled(300);
  for (int& connection : stalled) connection = stall_after("GET /healthz HTT");
  EXPECT_EQ(get("/healthz").status, 200);
  // A run can be healthy before its watcher and its supervisor have started.
  EXPECT_LE(threads(), before + 2);
  EXPECT_EQ(running->interrupt().status, 0);
  for (const int connection : stalled) close(connection);
}

TEST_P(Web, ATricklingClientIsCutOff) {
  serve("cameras: [{" + kSmallCamera + "}]");
  const int connection = stall_after("GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Slow: ");
  EXPECT_TRUE(eventually([&] { return send(connection, "a", 1, MSG_NOSIGNAL) < 0; }));
  EXPECT_EQ(answer_on(connection), "");
}

TEST_P(Web, SnapshotsOfAnAbsentCameraWaitSideBySide) {
  serve("cameras: [{name: here, " + kSmallCamera + "}, {name: gone, uri: 'rtsp://127.0.0.1:" + free_port() +
        "/cam'}]");
  ASSERT_TRUE(running->logs("\"here\" is live"));
  const std::string request = "GET /snapshot/gone.jpg HTTP/1.1\r\nHost: localhost\r\n\r\n";
  std::vector<int> waiting(100);
  for (int& connection : waiting) connection = stall_after(request);
  EXPECT_EQ(get("/snapshot/here.jpg").status, 200);
  for (const int connection : waiting) EXPECT_THAT(answer_on(connection), HasSubstr("gives no picture now"));
  // The run ends with one of them still waiting.
  const int last = stall_after(request);
  EXPECT_EQ(get("/").status, 200);
  EXPECT_EQ(running->interrupt().status, 1);
  close(last);
}

TEST_P(Web, RequestsAreBoundedHoweverTheyAreSent) {
  serve("cameras: [{" + kSmallCamera + "}]");
  const std::string post = "POST /api/rig HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n";
  const std::string megabyte(0x100000, ' ');
  const auto status_of = [&](const std::string& request) {
    return answer_on(stall_after(request)).substr(0, 12);
  };
  EXPECT_EQ(status_of(post + "Content-Length: 1048576\r\n\r\n" + megabyte), "HTTP/1.1 413");
  EXPECT_EQ(status_of(post + "Transfer-Encoding: chunked\r\n\r\n100000\r\n" + megabyte + "\r\n0\r\n\r\n"),
            "HTTP/1.1 413");
  EXPECT_EQ(status_of(post + "X-Long: a" + megabyte + "a\r\n\r\n"), "HTTP/1.1 431");
  EXPECT_EQ(status_of(post + "Content-Encoding: gzip\r\nContent-Length: 2\r\n\r\n{}"), "HTTP/1.1 415");
  EXPECT_EQ(status_of(post + "Content-Length: 1\r\n\r\n{"), "HTTP/1.1 400");
}

TEST_P(Web, EveryAnswerHasItsHeadersAndThePortIsNotShared) {
  serve("cameras: [{name: 'a b', " + kSmallCamera + "}]");
  ASSERT_TRUE(becomes_healthy());
  for (const char* path : {"/", "/healthz", "/snapshot/a%20b.jpg", "/snapshot/.jpg", "/nothing"}) {
    const httplib::Response response = get(path, {{"Range", "bytes=0-0"}});
    EXPECT_THAT(response.status, ::testing::AnyOf(200, 404)) << path;
    EXPECT_EQ(response.get_header_value("Cache-Control"), "no-store") << path;
    EXPECT_EQ(response.get_header_value("X-Content-Type-Options"), "nosniff") << path;
    EXPECT_THAT(response.get_header_value("Content-Security-Policy"), HasSubstr("default-src 'none'"))
        << path;
  }
  EXPECT_EQ(get("/snapshot/a%20b.jpg").get_header_value("Content-Type"), "image/jpeg");
  EXPECT_THAT(answer_on(stall_after("HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")),
              ::testing::AllOf(::testing::StartsWith("HTTP/1.1 200"), ::testing::EndsWith("\r\n\r\n")));
  EXPECT_THAT(expect(2, camlane("run c.yaml")).err, HasSubstr("cannot listen"));
}

}  // namespace

}  // namespace camlane::tests
