#include "tests/support/numbered_clips.hpp"
#include "tests/support/scripted_cameras.hpp"
#include "tests/tools/served.hpp"

namespace camlane::tests {
namespace {

class Reload : public Served {
 protected:
  void serve_with_control(const std::string& config) {
    serve(config, "token: secret, control: true");
    const std::string whole = read("c.yaml");
    sections_ = whole.substr(config.size());
    client.set_bearer_token_auth("secret");
  }

  static httplib::Response answer_of(const httplib::Result& result) {
    return result ? *result : httplib::Response();
  }
  httplib::Response post(const std::string& path, const std::string& body = "") {
    return answer_of(client.Post(path.c_str(), body, "application/json"));
  }
  httplib::Response patch(const std::string& stage, const std::string& body) {
    return answer_of(client.Patch(("/api/stages/" + stage).c_str(), body, "application/json"));
  }
  httplib::Response reload(const std::string& config) {
    write("c.yaml", config + sections_);
    return post("/api/reload");
  }

  json live_row(const std::string& camera) {
    return row_of(json::parse(get("/api/report").body)["cameras"], camera);
  }
  bool gives_more_frames(const std::string& camera, int frames = 5) {
    const int before = live_row(camera)["frames_out"];
    return eventually([&] { return live_row(camera)["frames_out"] >= before + frames; }, 60);
  }

  /// What a busy machine has cost a camera and all outputs.
  int overload_of(const std::string& camera) {
    const json last = report();
    int dropped = total_of(row_of(last["cameras"], camera)["dropped"]);
    for (const json& output : last["outputs"]) dropped += total_of(output["dropped"]);
    return dropped;
  }

 private:
  std::string sections_;
};
ON_BOTH_BACKENDS(Reload);

TEST_P(Reload, OtherCamerasKeepTheirConnectionRecordingAndViewers) {
  NEEDS_SCRIPTED_CAMERAS();
  const ScriptedCameras cameras(folder, {"", "", ""});
  const std::string served = "rtsp://127.0.0.1:" + free_port();
  const auto config = [&](const std::string& second, const std::string& stages) {
    return "record: {dir: rec}\noutputs: ['" + served + "/{camera}']\nstages: [" + stages +
           "]\ncameras:\n- {name: a, uri: '" + cameras[0].uri + "'}\n" + second;
  };
  const auto view = [&](const std::string& camera) {
    return start("ffmpeg -nostdin -v info -probesize 32 -fpsprobesize 0 -rtsp_transport tcp -i " + served +
                 "/" + camera + " -f null -");
  };
  serve_with_control(config("- {name: b, uri: '" + cameras[1].uri + "'}", "rgba"));
  ASSERT_TRUE(becomes_healthy());
  const auto stays = view("a");
  const auto goes = view("b");
  ASSERT_TRUE(stays->logs("Output #0") && goes->logs("Output #0"));

  EXPECT_EQ(
      json::parse(reload(config("- {name: b, uri: '" + cameras[2].uri + "'}", "rgba, flip")).body)["changes"],
      json({"changed camera \"b\"", "added stage \"flip\""}));
  ASSERT_TRUE(gives_more_frames("b"));
  EXPECT_EQ(reload(config("- {name: c, uri: '" + cameras[1].uri + "'}", "rgba")).status, 200);
  ASSERT_TRUE(gives_more_frames("c"));
  EXPECT_NE(goes->wait(30).status, -1);
  EXPECT_THAT(get("/metrics").body,
              AllOf(HasSubstr("camera=\"c\""), Not(HasSubstr("camera=\"b\"")), Not(HasSubstr("flip"))));
  EXPECT_EQ(get("/snapshot/c.jpg").status, 200);
  EXPECT_EQ(get("/snapshot/b.jpg").status, 404);
  EXPECT_THAT(stays->interrupt().err, HasSubstr("received signal 2"));
  EXPECT_EQ(running->interrupt().status, 0);

  EXPECT_EQ(cameras.connections_to(0), 1);
  std::vector<std::string> recorded;
  for (const fs::path& file : files_in("rec"))
    recorded.push_back(file.parent_path().filename() / file.filename());
  ASSERT_THAT(recorded, ::testing::ElementsAre("a/000000.mkv", "b/000000.mkv", "b/000001.mkv", "c/000000.mkv",
                                               ::testing::EndsWith("index.jsonl")));
  const std::vector<int> numbers = numbers_by_ffmpeg(files_in("rec")[0]);
  EXPECT_GE(numbers.size(), report()["cameras"][0]["frames_received"]);
  for (std::size_t i = 1; i < numbers.size(); ++i)
    ASSERT_TRUE(numbers[i] == numbers[i - 1] + 1 || numbers[i] == 0) << i;
}

TEST_P(Reload, AChangedOutputLosesNeitherItsFileNorAFrame) {
  NEEDS_PROGRAM("ffprobe");
  const auto config = [](const std::string& output, const std::string& stages) {
    return "cameras: [{name: a, fps: 15, " + kSmallCamera + "}]\nstages: [" + stages + "]\noutputs: [" +
           output + "]";
  };
  const std::string stats = "{type: stats, file: rows.csv}";
  serve_with_control(config("out/a.mp4", stats));
  ASSERT_TRUE(gives_more_frames("a"));
  EXPECT_THAT(reload(config("out/a.mp4", "{type: resize, width: 48, height: 32}")).body,
              HasSubstr("stays at 96x64"));
  ASSERT_TRUE(gives_more_frames("a"));
  ASSERT_TRUE(eventually([&] { return count_of(read("rows.csv"), "\n") > 5; }));
  const std::string first_rows = read("rows.csv");
  EXPECT_EQ(reload(config("{uri: out/a.mp4, bitrate_kbps: 300}", stats)).status, 200);
  ASSERT_TRUE(gives_more_frames("a"));
  EXPECT_EQ(running->interrupt().status, 0);

  int frames = 0;
  ASSERT_EQ(files_in("out").size(), 2);
  for (const fs::path& file : files_in("out")) frames += probe(file)["frames"].get<int>();
  EXPECT_EQ(frames + overload_of("a"), report()["cameras"][0]["frames_received"]);
  EXPECT_EQ(count_of(read("rows.csv"), "camera,frame"), 1);
  EXPECT_THAT(read("rows.csv"), ::testing::StartsWith(first_rows));
  EXPECT_GE(count_of(read("rows.csv"), "\n"), 10);
}

TEST_P(Reload, NullLeavesAParameterOut) {
  serve_with_control("cameras: [{name: a, " + kSmallCamera +
                     "}]\nstages: [{type: resize, width: 48, height: 16, per_camera: {a: {height: 20}}}]\n"
                     "outputs: [out/a.mp4]");
  ASSERT_TRUE(gives_more_frames("a"));
  EXPECT_THAT(patch("resize", R"({"height": null})").body, HasSubstr("stays at 48x20"));
  EXPECT_THAT(get("/api/status?stage=resize").body, HasSubstr("{type: resize, width: 48"));
  EXPECT_EQ(patch("resize", R"({"width": null})").status, 400);
  EXPECT_TRUE(gives_more_frames("a"));
  EXPECT_EQ(running->interrupt().status, 0);
}

TEST_P(Reload, ALowerMaxGbRemovesWhatTheOutputWroteBefore) {
  const auto config = [](const std::string& max_gb) {
    return "cameras: [{" + kSmallCamera + "}]\noutputs: [{uri: out/a.mkv, segment_s: 0.1, max_gb: " + max_gb +
           "}]";
  };
  serve_with_control(config("1"));
  ASSERT_TRUE(eventually([&] { return fs::exists(folder / "out/a_000002.mkv"); }));
  EXPECT_EQ(reload(config("0.000001")).status, 200);
  EXPECT_TRUE(eventually([&] { return !fs::exists(folder / "out/a_000000.mkv"); }));
  EXPECT_EQ(running->interrupt().status, 0);
}

TEST_P(Reload, ARequestSetsParametersAndNothingElse) {
  serve_with_control("cameras: [{name: a, fps: 10, " + kSmallCamera +
                     "}]\nstages: [{type: crop, width: 40, height: 20}, stats, {type: overlay, text: x}]");
  const std::string before = read("c.yaml");
  EXPECT_EQ(patch("crop", R"({"width": 30, "height": 10})").status, 200);
  const std::string jpeg = get("/snapshot/a.jpg?stage=crop").body;
  EXPECT_EQ(cv::imdecode(std::vector<char>(jpeg.begin(), jpeg.end()), cv::IMREAD_COLOR).size(),
            cv::Size(30, 10));
  // It is not read as a variable, which would have to be set.
  EXPECT_EQ(patch("overlay", R"({"text": "${{UNSET}}"})").status, 200);
  const std::vector<std::array<std::string, 3>> mistakes = {
      {"crop", R"({"width": 500})", "crop"},
      {"crop", R"({"width": "${HOME}"})", "${HOME}"},
      {"crop", R"({"width": 5, "heigth": 5})", "height"},
      {"crop", R"({"type": "flip"})", "not a parameter"},
      {"crop", "width=5", "JSON object"},
      {"crop", std::string(9999, '['), "nested"},
      {"corp", R"({"width": 5})", "no stage"},
      {"stats", R"({"file": "x.csv"})", "names a file"},
      {"overlay", R"({"text": "gst:fakesink"})", "cannot give"}};
  for (const auto& [stage, body, cause] : mistakes) {
    const httplib::Response answer = patch(stage, body);
    EXPECT_EQ(answer.status, 400) << body;
    EXPECT_THAT(answer.body, HasSubstr(cause));
  }
  EXPECT_EQ(post("/api/reload", R"({"config": "other.yaml"})").status, 400);
  EXPECT_EQ(get("/api/reload").status, 405);
  EXPECT_THAT(post("/api/incident").body, HasSubstr("record.dir"));
  EXPECT_EQ(read("c.yaml"), before);
  client.set_bearer_token_auth("wrong");
  EXPECT_EQ(post("/api/reload").status, 401);
  EXPECT_EQ(running->interrupt().status, 0);
}

TEST_P(Reload, TheFirstRequestThatIsAnsweredFindsThePipelineStarted) {
  // Its buffers make the start long.
  write("c.yaml",
        "cameras: [{uri: 'test://', width: 3840, height: 2160, fps: 1}]\nstages: [rgba, flip]\n"
        "web: {listen: '127.0.0.1:" +
            port + "', token: secret, control: true}");
  client.set_bearer_token_auth("secret");
  client.set_read_timeout(60);
  running = start(camlane("run c.yaml"));
  httplib::Response answer;
  ASSERT_TRUE(eventually([&] { return (answer = post("/api/reload")).status != -1; }, 90));
  EXPECT_EQ(answer.status, 200) << answer.body;
  EXPECT_EQ(running->interrupt().status, 0);
}

TEST_P(Reload, WhatIsRefusedIsNamedAndCostsNothing) {
  const std::string camera = "cameras:\n- {name: a, fps: 10, " + kSmallCamera + "}\n";
  serve_with_control("record: {dir: rec}\noutputs: [a.jsonl, 'gst:filesink location=own.raw']\n" + camera);
  const std::string start = "record: {dir: rec}\n" + camera;
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"record: {dir: other}\n" + camera, "\"record.dir\" needs a restart"},
      {start + "outputs: [a.jsonl, a.jsonl]", "written twice"},
      {start + "outputs: ['gst:queue ! filesink location=own.raw']", "would replace"},
      {start + "- missing.mp4", "no such file"},
      {start + "- {uri: 'rtsp://127.0.0.1:" + port +
           "/x', width: 16, height: 16}\nstages: [{type: crop, width: 50, height: 50}]",
       "camera \"cam1\""}};
  for (const auto& [config, cause] : mistakes) {
    const httplib::Response answer = reload(config);
    EXPECT_EQ(answer.status, 400) << config;
    EXPECT_THAT(answer.body, HasSubstr(cause));
  }
  running->signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return count_of(running->log(), "the reload is refused") == 6; }));
  ASSERT_TRUE(gives_more_frames("a"));
  const httplib::Response incident = post("/api/incident", R"({"before_s": 5, "after_s": 0.1})");
  ASSERT_EQ(incident.status, 200) << incident.body;
  EXPECT_EQ(post("/api/incident", R"({"before_s": -1})").status, 400);
  EXPECT_EQ(running->interrupt().status, 0);
  EXPECT_EQ(count_of(read("a.jsonl"), "\n"), report()["cameras"][0]["frames_out"]);
  EXPECT_TRUE(fs::exists(fs::path(json::parse(incident.body)["dir"].get<std::string>()) / "index.jsonl"));
}

TEST_P(Reload, ControlNeedsItsKeyAndAToken) {
  const std::string camera = "cameras: [{name: gone, uri: 'rtsp://127.0.0.1:" + free_port() + "/x'}]";
  write("bare.yaml", camera + "\nweb: {control: true}");
  EXPECT_THAT(expect(2, "camlane check bare.yaml").err, HasSubstr("needs a token"));
  serve(camera, "token: secret");
  EXPECT_THAT(get("/healthz").body, Not(HasSubstr("gone")));
  client.set_bearer_token_auth("secret");
  EXPECT_THAT(get("/healthz").body, HasSubstr("camera \"gone\": connecting"));
  EXPECT_EQ(post("/api/reload").status, 403);
  EXPECT_EQ(post("/api/incident").status, 403);
  EXPECT_EQ(patch("any", "{}").status, 403);
}

TEST_F(Workspace, AClashSaysThatCamerasPassThroughAJoin) {
  write("c.yaml",
        "cameras: ['test://', 'test://']\nstages: [{type: mosaic, cameras: [cam0]}]\noutputs: [one.mp4]");
  EXPECT_THAT(expect(2, "camlane check c.yaml").err,
              AllOf(HasSubstr("written twice"),
                    HasSubstr("left out of a join pass through it, so this output takes cam1")));
}

}  // namespace
}  // namespace camlane::tests
