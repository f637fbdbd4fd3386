#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pipeline/files/file.hpp"
#include "pipeline/files/retention.hpp"
#include "tests/pipeline/fakes.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

/// Its stage finds no memory for the camera's second size until `has_memory` is set.
class Shortage : public ::testing::Test {
 protected:
  class Hungry final : public Stage {
   public:
    explicit Hungry(const std::atomic<bool>& has_memory) : has_memory_(has_memory) {}
    void prepare(InputFormats inputs, Device& /*device*/) override {
      if (inputs[0].value().image.width > 16 && !has_memory_) throw OutOfMemory("out of memory");
    }
    void enqueue(const Work& work) override { paint(work.output, 0); }

   private:
    const std::atomic<bool>& has_memory_;
  };

  std::unique_ptr<Pipeline> start(bool live) {
    log::configure({log::Level::off});
    Catalog catalog = fake_catalog();
    catalog.add_stage({.type = "hungry", .summary = "", .params = {}, .make = [this](const StageSetup&) {
                         return std::make_unique<Hungry>(has_memory);
                       }});
    fakes.scripts["a"] = {.frames = 1'000'000, .fps = 100, .live = live, .grows_at = 3};
    auto pipeline = std::make_unique<Pipeline>(
        parse_config("{cameras: [a], stages: [hungry], outputs: [fast]}", "test.yaml", catalog),
        make_cpu_device(), fakes);
    pipeline->plan();
    pipeline->start();
    return pipeline;
  }

  Fakes fakes;
  std::atomic<bool> has_memory = false;
};

TEST_F(Shortage, ALiveCameraIsTriedAgain) {
  const std::unique_ptr<Pipeline> pipeline = start(true);
  const auto camera = [&] { return pipeline->report().cameras[0]; };
  ASSERT_TRUE(eventually([&] { return camera().dropped["no_memory"] > 5; }));
  EXPECT_THAT(pipeline->report().failing, ::testing::ElementsAre("camera \"cam0\""));
  const std::int64_t before = camera().frames_out;
  has_memory = true;
  EXPECT_TRUE(eventually([&] { return camera().frames_out > before + 5; }));
  pipeline->stop();
  EXPECT_EQ(fakes.seen["output/cam0"].back().width, 24);
  EXPECT_TRUE(accounts_for_every_frame(camera()));
  EXPECT_THAT(pipeline->report().errors, ::testing::ElementsAre("camera \"cam0\": out of memory; retrying"));
}

TEST_F(Shortage, AFileFailsSinceItMayDropNoFrame) {
  const std::unique_ptr<Pipeline> pipeline = start(false);
  pipeline->wait();
  EXPECT_EQ(pipeline->report().cameras[0].state, CameraState::failed);
  EXPECT_THAT(pipeline->report().errors, ::testing::ElementsAre("camera \"cam0\": out of memory"));
}

TEST(NoDescriptors, StandardOutputKeepsItsFlags) {
  if (!std::string(SANITIZERS).empty()) GTEST_SKIP() << "a sanitizer needs descriptors of its own";
  const int flags = fcntl(STDOUT_FILENO, F_GETFL);
  rlimit limit = {};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
  const rlimit none = {.rlim_cur = 0, .rlim_max = limit.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  EXPECT_THROW(File(std::function<void()>()), std::runtime_error);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
  EXPECT_EQ(fcntl(STDOUT_FILENO, F_GETFL), flags);
}

using NoRoom = Workspace;

TEST_F(NoRoom, AFileThatCannotBeRemovedIsNotToldAsGone) {
  log::configure({log::Level::off});
  std::vector<std::string> gone;
  Retention retention(folder, "test", 1e-9, [&](const fs::path& file) { gone.push_back(file.filename()); });
  for (const char* name : {"stuck", "old", "newest"}) {
    retention.opened(write(name, "some bytes"));
    retention.closed(folder / name);
  }
  // Not even root can remove a folder that holds something.
  fs::remove(folder / "stuck");
  write("stuck/inside", "");
  retention.enforce();
  EXPECT_THAT(gone, ::testing::ElementsAre("old"));
}

}  // namespace
}  // namespace camlane::tests
