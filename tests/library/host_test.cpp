// The library leaves the program around it as it was.

#include <dlfcn.h>
#include <gst/gst.h>

#include <camlane/camlane.hpp>
#include <thread>

#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

class Host : public Workspace {
 protected:
  [[nodiscard]] std::string logging_to(const std::string& file, const std::string& camera) const {
    return "backend: cpu\nlog: {interval: 0, level: debug, file: " + in_quotes(folder / file) +
           "}\ncameras: [{name: " + camera + ", uri: 'app://'}]";
  }

  static void push_one(camlane::Pipeline& pipeline, const std::string& camera) {
    alignas(4) std::array<std::uint8_t, 4> pixel = {};
    EXPECT_TRUE(pipeline.push(camera, {PixelFormat::rgba, 1, 1, {pixel.data()}, {4}}));
  }

  /// It looks by taking the handler away, and puts it back.
  static bool has_default_handler() {
    const bool has = gst_debug_remove_log_function(gst_debug_log_default) > 0;
    if (has) gst_debug_add_log_function(gst_debug_log_default, nullptr, nullptr);
    return has;
  }
};

TEST_F(Host, EachPipelineKeepsItsOwnLog) {
  auto first = camlane::Pipeline::parse(logging_to("first.log", "one"));
  first.start();
  for (const auto& [file, camera] : {std::pair{"second.log", "two"}, {"first.log", "guest"}}) {
    auto second = camlane::Pipeline::parse(logging_to(file, camera));
    second.start();
    push_one(second, camera);
  }
  push_one(first, "one");
  EXPECT_TRUE(first.stop());
  EXPECT_THAT(read("first.log"), ::testing::AllOf(HasSubstr("\"one\" is live"),
                                                  HasSubstr("\"guest\" is live"), Not(HasSubstr("\"two\""))));
  EXPECT_THAT(read("second.log"), ::testing::AllOf(HasSubstr("\"two\" is live"), Not(HasSubstr("\"one\""))));
}

TEST_F(Host, PipelinesThatShareALogFileKeepTheirFormats) {
  Options as_json;
  as_json.set = {"log.format=json"};
  auto first = camlane::Pipeline::parse(logging_to("both.log", "one"), as_json);
  auto second = camlane::Pipeline::parse(logging_to("both.log", "two"));
  first.start();
  second.start();
  push_one(first, "one");
  push_one(second, "two");
  EXPECT_TRUE(first.stop());
  EXPECT_THAT(read("both.log"),
              ::testing::AllOf(::testing::ContainsRegex("\n[{][^\n]*one[^\n]* is live"),
                               ::testing::ContainsRegex("\n[-0-9]+ [0-9:.]+ info camera .two. is live")));
}

TEST_F(Host, TheCallbackHearsEveryThreadAndStandardErrorNone) {
  std::map<LogLevel, std::string> heard;
  Options options;
  options.frames = 20;
  options.on_log = [&](LogLevel level, const std::string& message) {
    heard[level] += message + "\n";
    throw std::runtime_error("this must do no harm");
  };
  ::testing::internal::CaptureStderr();
  {
    auto pipeline = camlane::Pipeline::parse(
        "backend: cpu\nlog: {level: debug}\nweb: {listen: '127.0.0.1:0'}\nrecord: {dir: " +
            in_quotes(folder / "rec") + "}\ncameras: [{name: good, " + kQuickCamera +
            "}, {name: bad, uri: 'gst:videotestsrc ! identity error-after=6'}]",
        options);
    pipeline.start();
    EXPECT_FALSE(pipeline.wait());
    EXPECT_EQ(json::parse(pipeline.report())["cameras"][0]["frames_out"], 20);
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  for (const char* message : {"backend: cpu", "the live page is at", "recording to"})
    EXPECT_THAT(heard[LogLevel::info], HasSubstr(message));
  EXPECT_THAT(heard[LogLevel::debug], HasSubstr("GStreamer: identity"));
  EXPECT_THAT(heard[LogLevel::error], HasSubstr("camera \"bad\""));
}

TEST_F(Host, GStreamersLogIsPutBackAfterTheLastPipeline) {
  gst_init(nullptr, nullptr);
  GstDebugCategory* libav = nullptr;
  GST_DEBUG_CATEGORY_INIT(libav, "libav", 0, "");
  const auto state = [&] {
    return std::tuple(has_default_handler(), gst_debug_is_active(), gst_debug_category_get_threshold(libav));
  };
  ASSERT_TRUE(eventually(has_default_handler));
  const auto before = state();
  const std::string config = "backend: cpu\ncameras: ['gst:videotestsrc num-buffers=3']";
  {
    auto first = camlane::Pipeline::parse(config);
    camlane::Pipeline::parse(config).start();
    EXPECT_FALSE(has_default_handler()) << "passwords would show";
    first.start();
    EXPECT_TRUE(first.wait());
  }
  EXPECT_EQ(state(), before);
}

/// Under a sanitizer, it also shows that the threads left behind touch nothing of the pipeline's.
TEST_F(Host, AStuckCameraIsLeftBehindAndEndsByItself) {
  gst_init(nullptr, nullptr);
  std::atomic<int> messages = 0;
  Options options;
  options.on_log = [&](LogLevel, const std::string&) { ++messages; };
  {
    auto pipeline = camlane::Pipeline::parse(
        "backend: cpu\nlog: {level: trace}\nrecord: {dir: " + in_quotes(folder / "rec") +
            "}\ncameras: [{timeout_s: 60, uri: 'gst:videotestsrc is-live=true ! jpegenc ! identity "
            "sleep-time=3000000'}]",
        options);
    Receiver frames = pipeline.receive("decode");
    pipeline.start();
    EXPECT_TRUE(frames.next());
    pause_for(0.2);
  }
  const int messages_at_the_end = messages;
  EXPECT_TRUE(eventually(has_default_handler));
  EXPECT_EQ(messages, messages_at_the_end);
  EXPECT_EQ(files_in("rec").size(), 2);
}

template <class... Arguments>
int call_driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

void expect_context_kept(void* expected) {
  const auto current = [] {
    void* context = nullptr;
    EXPECT_EQ(call_driver("cuCtxGetCurrent", &context), 0);
    return context;
  };
  std::optional<camlane::Frame> frame;
  {
    auto pipeline =
        camlane::Pipeline::parse("backend: cuda\ncameras: [{name: mine, uri: 'app://'}]\nstages: [flip]");
    EXPECT_EQ(current(), expected) << "after loading";
    Receiver frames = pipeline.receive("flip", {.memory = camlane::Memory::gpu});
    pipeline.start();
    EXPECT_EQ(current(), expected) << "after the start";
    alignas(4) std::array<std::uint8_t, 4> pixel = {};
    EXPECT_TRUE(pipeline.push("mine", {PixelFormat::rgba, 1, 1, {pixel.data()}, {4}}));
    frame = frames.next();
    EXPECT_TRUE(frame);
    EXPECT_EQ(current(), expected) << "after a frame";
  }
  EXPECT_EQ(current(), expected) << "after the end";
  frame.reset();
  EXPECT_EQ(current(), expected) << "after the last frame's release";
}

/// A context of the thread's own stands for another card, so that one GPU is enough.
TEST_F(Host, TheCallersCudaContextIsPutBack) {
  NEEDS_GPU()
  std::thread([] {
    expect_context_kept(nullptr);
    void* own = nullptr;
    ASSERT_EQ(call_driver("cuCtxCreate_v2", &own, 0U, 0), 0);
    expect_context_kept(own);
    EXPECT_EQ(call_driver("cuCtxDestroy_v2", own), 0);
  }).join();
}

}  // namespace

}  // namespace camlane::tests
