#include "tests/tools/served.hpp"

namespace camlane::tests {

namespace {

/// The live page in headless Chromium, driven over WebDriver.
class Page : public Served {
 protected:
  void SetUp() override {
    NEEDS_PROGRAM("chromedriver")
    driver_process_ = start("chromedriver --port=" + driver_port_);
    driver_.set_read_timeout(90);
    ASSERT_TRUE(eventually([&] { return static_cast<bool>(driver_.Get("/status")); }));
    json flags = {"--headless",
                  "--disable-gpu",
                  "--disable-quic",
                  "--no-first-run",
                  "--disable-background-networking",
                  "--disable-component-update",
                  "--disable-sync",
                  "--disable-dev-shm-usage",
                  "--window-size=1280,1100",
                  "--user-data-dir=" + (folder / ".browser").string()};
    if (geteuid() == 0) flags.push_back("--no-sandbox");
    const json options = {{"args", flags}, {"prefs", {{"download.default_directory", folder / "downloads"}}}};
    session_ =
        "/" +
        command("", {{"capabilities", {{"alwaysMatch", {{"goog:chromeOptions", options}}}}}})["sessionId"]
            .get<std::string>();
  }

  void TearDown() override {
    if (!session_.empty()) driver_.Delete(("/session" + session_).c_str());
  }

  json command(const std::string& path, const json& body = json::object()) {
    const httplib::Result result =
        driver_.Post(("/session" + session_ + path).c_str(), body.dump(), "application/json");
    if (!result || result->status != 200)
      throw std::runtime_error(path + ": " + (result ? result->body : "no answer"));
    return json::parse(result->body)["value"];
  }

  void open() { command("/url", {{"url", "http://127.0.0.1:" + port + "/"}}); }
  json evaluate(const std::string& script) {
    return command("/execute/sync", {{"script", "return " + script}, {"args", json::array()}});
  }

  bool shows(const std::string& selector, int count) {
    return eventually(
        [&] { return evaluate("document.querySelectorAll(" + json(selector).dump() + ").length") == count; },
        60);
  }

  std::string element(const std::string& selector) {
    return "/element/" +
           command("/element", {{"using", "css selector"}, {"value", selector}}).front().get<std::string>();
  }

  void click(const std::string& selector) { command(element(selector) + "/click"); }
  void type(const std::string& selector, const std::string& text) {
    command(element(selector) + "/value", {{"text", text}});
  }

 private:
  std::string driver_port_ = free_port();
  httplib::Client driver_{"127.0.0.1", std::stoi(driver_port_)};
  std::unique_ptr<Process> driver_process_;
  std::string session_;
};
INSTANTIATE_TEST_SUITE_P(On, Page, ::testing::Values("cpu"),
                         [](const auto& backend) { return backend.param; });

TEST_P(Page, ItAsksForTheTokenThenShowsCamerasAndThePipeline) {
  serve("cameras: [{name: '<img src=x>', " + kSmallCamera + "}, {name: gone, uri: 'rtsp://127.0.0.1:" +
            free_port() + "/cam'}]\nstages: [bilateral]\noutputs: [null]",
        "token: sesame");
  open();
  ASSERT_TRUE(shows("#login:not([hidden])", 1));
  type("#token", "sesame");
  click("#login button");
  EXPECT_TRUE(shows(".tile:not(.dark)", 1) && shows(".tile.dark", 1));
  EXPECT_TRUE(shows(".node.bottleneck", 1));
  EXPECT_EQ(evaluate("document.querySelector('.tile b').textContent"), "<img src=x>");
  EXPECT_EQ(evaluate("document.querySelector('.tile img').naturalWidth"), 96);

  command("/goog/cdp/execute",
          {{"cmd", "Emulation.setDeviceMetricsOverride"},
           {"params", {{"width", 360}, {"height", 740}, {"deviceScaleFactor", 1}, {"mobile", true}}}});
  EXPECT_TRUE(eventually([&] { return evaluate("document.documentElement.scrollWidth") <= 360; }));
  running->interrupt();
  EXPECT_TRUE(shows(".tile:not(.dark)", 0));
}

TEST_P(Page, APointIsClickedTypedAndDownloadedInARigThatLoads) {
  fs::copy(source_folder() / "configs/virtual-rig", folder / "downloads");
  fs::rename(folder / "downloads/rig.yaml", folder / "downloads/old.yaml");
  serve(
      R"(cameras: [{name: front, uri: "test://rig/front", fps: 2}, {name: back, uri: "test://rig/back", fps: 2}, {name: left, uri: "test://rig/left", fps: 2}, {name: right, uri: "test://rig/right", fps: 2}]
stages: [{type: surround, rig: downloads/old.yaml, width: 120, height: 160, meters_per_pixel: 0.1}])");
  ASSERT_TRUE(becomes_healthy());
  open();
  click("#show-calibration");
  ASSERT_TRUE(shows("#verdicts .solved", 4));
  EXPECT_TRUE(eventually([&] { return evaluate("document.getElementById('view').naturalWidth") > 0; }));

  const int points = evaluate("document.querySelectorAll('#points li').length");
  click("#still-picture");
  ASSERT_TRUE(shows("#points li", points + 1));
  type("#points li:last-child label:nth-of-type(1) input", "7.25");
  type("#points li:last-child label:nth-of-type(2) input", "1.5\t");
  ASSERT_TRUE(shows("#verdicts .doubtful", 1) && shows("#download:enabled", 1));
  click("#download");
  ASSERT_TRUE(eventually([&] { return read("downloads/rig.yaml").find("7.25") != std::string::npos; }));
  expect(0, "camlane check c.yaml --set stages.0.rig=downloads/rig.yaml");
}

}  // namespace

}  // namespace camlane::tests
