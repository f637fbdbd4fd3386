#include <camlane/camlane.hpp>
#include <csignal>
#include <thread>

#include "tests/support/media.hpp"

#if CAMLANE_HAS_CUDA
#include <cuda_runtime.h>
#endif

namespace camlane::tests {

namespace {

Image view_of(const cv::Mat& picture, PixelFormat format = PixelFormat::rgba) {
  return {format, picture.cols, picture.rows, {picture.data}, {static_cast<int>(picture.step)}};
}

cv::Mat pixels_of(const Image& image) {
  return {image.height, image.width, CV_8UC4, image.data[0], static_cast<std::size_t>(image.pitch[0])};
}

cv::Mat opaque(const cv::Mat& rgb) {
  cv::Mat rgba;
  cv::cvtColor(rgb, rgba, cv::COLOR_RGB2RGBA);
  return rgba;
}

class Library : public OnBackends {
 protected:
  static camlane::Pipeline parse(const std::string& yaml, const Options& options = {}) {
    return camlane::Pipeline::parse("backend: " + GetParam() + "\n" + yaml, options);
  }
};
ON_BOTH_BACKENDS(Library);

TEST_P(Library, APushedPictureComesBackAndOutlivesThePipeline) {
  const cv::Mat picture = noise({37, 21}, 1);
  std::optional<camlane::Frame> frame;
  {
    auto pipeline =
        parse("cameras: [{name: mine, uri: 'app://'}]\nstages: [{type: flip, direction: vertical}]");
    Receiver frames = pipeline.receive("flip");
    pipeline.start();
    EXPECT_TRUE(pipeline.push("mine", view_of(picture, PixelFormat::rgb)));
    pipeline.end("mine");
    frame = frames.next();
    EXPECT_FALSE(frames.next());
    EXPECT_TRUE(frames.ended());
    EXPECT_TRUE(pipeline.wait());
    EXPECT_EQ(json::parse(pipeline.report())["cameras"][0]["frames_out"], 1);
  }
  ASSERT_TRUE(frame);
  EXPECT_EQ(frame->camera, "mine");
  EXPECT_LT(std::chrono::abs(std::chrono::system_clock::now() - frame->captured_utc),
            std::chrono::minutes(5));
  cv::Mat expected;
  cv::flip(opaque(picture), expected, 0);
  EXPECT_EQ(difference(pixels_of(frame->image), expected), 0);
}

TEST_P(Library, WaitsWithALimitSayWhatHoldsThemUp) {
  using namespace std::chrono_literals;
  const cv::Mat picture = opaque(noise({8, 8}, 1));
  auto pipeline = parse("cameras: [{name: mine, uri: 'app://', live: false}]");
  Receiver frames = pipeline.receive("decode", {.depth = 2});
  pipeline.start();
  EXPECT_FALSE(frames.full_camera());
  int pushed = 0;
  for (bool has_room = true; has_room || !frames.full_camera();) {
    has_room = pipeline.wait_for_room("mine", 20ms);
    if (has_room) pushed += pipeline.push("mine", view_of(picture)) ? 1 : 0;
  }
  const FullCamera full = frames.full_camera().value_or(FullCamera());
  EXPECT_THAT(full, ::testing::FieldsAre("mine", false, 2));
  EXPECT_FALSE(pipeline.wait_for(0ms));
  pipeline.request_stop();
  EXPECT_TRUE(pipeline.wait_for(std::chrono::milliseconds::max()));
  EXPECT_EQ(json::parse(pipeline.report())["cameras"][0]["frames_out"], pushed);
}

TEST_P(Library, AFileWaitsForItsReceiver) {
  auto pipeline = parse("cameras: [{" + kQuickCamera + "}]", {.frames = 40});
  Receiver frames = pipeline.receive("decode", {.depth = 1});
  pipeline.start();
  pause_for(0.2);
  int count = 0;
  while (const auto frame = frames.next()) EXPECT_EQ(frame->number, count++);
  EXPECT_EQ(count, 40);
}

TEST_P(Library, ASlowReceiverOfALiveFeedDropsOnlyItsOwn) {
  auto pipeline = parse("cameras: [{" + kSmallCamera + "}]\nstages: [bilateral]", {.frames = 30});
  Receiver slow = pipeline.receive("bilateral", {.depth = 2});
  Receiver quick = pipeline.receive("bilateral", {.depth = 30});
  pipeline.start();
  const auto held = slow.next();
  EXPECT_TRUE(pipeline.wait());
  int count = 0;
  while (quick.next()) ++count;
  EXPECT_EQ(count, json::parse(pipeline.report())["cameras"][0]["frames_out"]);
  EXPECT_GE(slow.dropped(), count - 3);
  EXPECT_EQ(slow.next().value().number, 29);
}

class Halve : public camlane::Stage {
 public:
  explicit Halve(double fail_at) : fail_at_(static_cast<int>(fail_at)) {}
  camlane::Size configure(camlane::Size input) override { return {input.width / 2, input.height / 2}; }
  void process(const StageWork& work) override {
    if (work.number == fail_at_) throw std::runtime_error("planted");
    camlane::resize(work.input, work.output, work.stream);
  }

 private:
  int fail_at_;
};

StageType halve_type() {
  return {.name = "halve",
          .make =
              [](const StageSettings& settings) {
                return std::make_unique<Halve>(settings.numbers.at("fail_at"));
              },
          .numbers = {{"fail_at", -1}},
          .on_gpu = true};
}

TEST_P(Library, AnOwnStageRunsFromYamlAndItsFailureIsNamed) {
  auto pipeline = parse("cameras: [{" + kQuickCamera + "}]\nstages: [{type: halve, name: mine, fail_at: 3}]",
                        {.stages = {halve_type()}, .frames = 9});
  Receiver frames = pipeline.receive("mine");
  pipeline.start();
  int count = 0;
  for (; const auto frame = frames.next(); ++count) EXPECT_EQ(frame->image.width, 48);
  EXPECT_EQ(count, 3);
  EXPECT_FALSE(pipeline.wait());
  EXPECT_THAT(json::parse(pipeline.report())["errors"].dump(),
              ::testing::AllOf(HasSubstr("mine"), HasSubstr("planted")));
}

TEST_P(Library, AnOwnStageTypeWinsOverABuiltInOne) {
  for (const std::string name : {"flip", "rgba", "surround"}) {
    StageType own = halve_type();
    own.name = name;
    auto pipeline = parse("cameras: [{" + kQuickCamera + "}]\nstages: [{type: " + name + ", fail_at: 9}]",
                          {.stages = {own}, .frames = 1});
    Receiver halved = pipeline.receive(name);
    Receiver converted = pipeline.receive("decode");
    pipeline.start();
    EXPECT_EQ(halved.next().value().image.width, 48) << name;
    EXPECT_EQ(converted.next().value().image.width, 96) << name;
  }
  EXPECT_THAT(error_of([] {
                parse("cameras: [x]", {.stages = {halve_type(), halve_type()}});
              }),
              HasSubstr("already"));
}

TEST_P(Library, AnOwnStageIsMadeOnceAndConfiguredOnceForEachSize) {
  struct Noting : Halve {
    explicit Noting(std::vector<int>& widths) : Halve(-1), widths(widths) {}
    camlane::Size configure(camlane::Size input) override {
      widths.push_back(input.width);
      return Halve::configure(input);
    }
    std::vector<int>& widths;
  };
  std::vector<int> widths;
  int made = 0;
  StageType type = halve_type();
  type.make = [&](const StageSettings&) {
    ++made;
    return std::make_unique<Noting>(widths);
  };
  auto pipeline =
      parse("cameras: [{name: mine, uri: 'app://', live: false}]\nstages: [halve]", {.stages = {type}});
  pipeline.start();
  for (const int width : {20, 20, 30, 30, 20})
    EXPECT_TRUE(pipeline.push("mine", view_of(noise({width, 8}, 1), PixelFormat::rgb)));
  pipeline.end("mine");
  EXPECT_TRUE(pipeline.wait());
  EXPECT_EQ(made, 1);
  EXPECT_THAT(widths, ::testing::ElementsAre(20, 30, 20));
}

TEST_P(Library, MistakesAreNamed) {
  const std::string camera = "cameras: [{" + kQuickCamera + "}]\n";
  EXPECT_THROW(parse(camera + "stages: [nothing]"), Error);
  EXPECT_THAT(
      error_of([&] { parse(camera + "stages: [{type: halve, fail: 1}]", {.stages = {halve_type()}}); }),
      HasSubstr("fail_at"));
  auto pipeline = parse(camera);
  EXPECT_THAT(error_of([&] { pipeline.receive("smooth"); }), HasSubstr("smooth"));
  EXPECT_THAT(error_of([&] { pipeline.end("nobody"); }), HasSubstr("app://"));
}

TEST_P(Library, ItLeavesSignalsAlone) {
  auto pipeline = parse("cameras: [{" + kSmallCamera + "}]\nweb: {listen: '127.0.0.1:0'}");
  pipeline.start();
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
    struct sigaction action = {};
    ASSERT_EQ(sigaction(number, nullptr, &action), 0);
    EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) << number;
  }
  EXPECT_TRUE(pipeline.stop());
}

TEST(LibraryKernels, TheyWorkOnHostMemory) {
  const cv::Mat picture = noise({33, 17}, 2);
  cv::Mat rgba(picture.size(), CV_8UC4);
  cv::Mat filtered(picture.size(), CV_8UC4);
  const auto threads = [] { return std::distance(fs::directory_iterator("/proc/self/task"), {}); };
  to_rgba(view_of(picture, PixelFormat::rgb), view_of(rgba));
  const auto threads_of_one_kernel = threads();
  bilateral(view_of(rgba), view_of(filtered), 5, 60, 3);
  EXPECT_LE(threads(), threads_of_one_kernel);
  cv::Mat expected;
  cv::bilateralFilter(picture, expected, 5, 60, 3);
  EXPECT_LE(difference(filtered, opaque(expected)), 1);
  EXPECT_THROW(bilateral(view_of(rgba), view_of(filtered.colRange(0, 5)), 5, 60, 3), Error);
}

#if CAMLANE_HAS_CUDA
TEST(LibraryOnGpu, FramesArriveWithTheirEventInThePrimaryContext) {
  NEEDS_GPU()
  auto pipeline = camlane::Pipeline::parse(
      "backend: cuda\ncameras: [{" + kQuickCamera + "}]\nstages: [bilateral]", {.frames = 20});
  Receiver on_gpu = pipeline.receive("bilateral", {.memory = camlane::Memory::gpu});
  Receiver on_host = pipeline.receive("bilateral");
  pipeline.start();
  int count = 0;
  for (cv::Mat copy(64, 96, CV_8UC4); const auto frame = on_gpu.next(); ++count) {
    ASSERT_EQ(cudaStreamWaitEvent(nullptr, frame->ready), cudaSuccess);
    ASSERT_EQ(cudaMemcpy2D(copy.data, copy.step, frame->image.data[0], frame->image.pitch[0], copy.step, 64,
                           cudaMemcpyDeviceToHost),
              cudaSuccess);
    EXPECT_EQ(difference(copy, pixels_of(on_host.next().value().image)), 0);
  }
  EXPECT_EQ(count, 20);
}
#endif

}  // namespace

}  // namespace camlane::tests
