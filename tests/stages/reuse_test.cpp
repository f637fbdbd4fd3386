// What the inputs of a batch leave to each other.

#include <dlfcn.h>

#include "media/files/file_reader.hpp"
#include "media/gst/library.hpp"
#include "media/nvdec/nvdec_decoder.hpp"
#include "pipeline/device/buffer_cache.hpp"
#include "tests/support/numbered_clips.hpp"

namespace camlane::tests {
namespace {

class CachedBuffers : public ::testing::Test {
 protected:
  CachedBuffers() { live = 0; }

  pipeline::Buffer take(std::size_t bytes, kernels::Memory memory = kernels::Memory::device) const {
    return cache->allocate(bytes, memory);
  }

  pipeline::Buffer make(std::size_t bytes) {
    if (live == room) throw pipeline::OutOfMemory("full");
    ++made;
    ++live;
    return {static_cast<std::uint8_t*>(std::malloc(bytes)), [](void* data) {
              --live;
              std::free(data);
            }};
  }

  static inline int live = 0;
  int made = 0;
  int room = 100;
  int synchronized = 0;
  std::shared_ptr<pipeline::BufferCache> cache = std::make_shared<pipeline::BufferCache>(
      [this](std::size_t bytes, kernels::Memory) { return make(bytes); }, [this] { ++synchronized; }, 250);
};

TEST_F(CachedBuffers, AreUsedAgainOnlyAfterQueuedWorkAndForTheirOwnSizeAndMemory) {
  std::array buffers = {take(100), take(100)};
  buffers = {pipeline::no_buffer(), pipeline::no_buffer()};
  const std::array others = {take(99), take(100, kernels::Memory::pinned)};
  EXPECT_EQ(std::pair(made, synchronized), std::pair(4, 0));
  buffers = {take(100), take(100)};
  EXPECT_NE(buffers[0].get(), buffers[1].get());
  EXPECT_EQ(std::pair(made, synchronized), std::pair(4, 1));
  buffers[0].reset();
  buffers[0] = take(100);
  EXPECT_EQ(std::pair(made, synchronized), std::pair(4, 2));
}

TEST_F(CachedBuffers, StayWithinTheirBoundGiveWayAndMayOutliveTheCache) {
  for (std::size_t bytes = 100; bytes < 110; ++bytes) take(bytes);
  EXPECT_EQ(cache->idle_bytes_in(kernels::Memory::device), 108 + 109);
  room = 2;
  pipeline::Buffer last = take(1);
  EXPECT_EQ(live, 1);
  take(2);
  EXPECT_TRUE(cache->drop_idle());
  EXPECT_EQ(live, 1);
  EXPECT_FALSE(cache->drop_idle());
  cache.reset();
  last.reset();
  EXPECT_EQ(live, 0);
}

class IdleNvdecSessions : public Workspace {
 protected:
  /// The last frame's decoder.
  static std::string play(const fs::path& file, const std::shared_ptr<media::IdleSessions>& idle) {
    const auto budget = std::make_shared<media::DecodeBudget>(0, 1, idle);
    media::FileReader reader({{file}}, {.device = pipeline::make_cpu_device(), .budget = budget}, {});
    std::string decoder;
    int frames = 0;
    for (; const std::optional<media::Decoded> decoded = reader.next(pipeline::Flag()); ++frames)
      decoder = decoded->decoder_name();
    EXPECT_EQ(frames, 5);
    EXPECT_EQ(reader.faults().damage, "");
    return decoder;
  }
};

TEST_F(IdleNvdecSessions, AreKeptAndGiveWayToThoseOfOtherFormats) {
  NEEDS_PROGRAM("ffmpeg")
  ASSERT_NE(dlopen((program_folder() / "stand-ins/nvdec/libnvcuvid.so.1").c_str(), RTLD_NOW), nullptr);
  if (!media::this_platform().board.empty()) GTEST_SKIP() << "this process is a Jetson";
  // It has room for two.
  setenv("CAMLANE_NVDEC_FAULT", "is_full", 1);
  const fs::path usual = from_ffmpeg("idle-usual.mp4", numbered(5, kX264));
  const fs::path wide = from_ffmpeg("idle-wide.mp4", numbered(5, kX264 + " -s 192x144"));
  const auto idle = media::make_idle_sessions();
  auto others = media::make_idle_sessions();
  EXPECT_EQ(play(usual, others), "nvh264dec");
  for (const fs::path& file : {usual, usual, wide, usual}) EXPECT_EQ(play(file, idle), "nvh264dec");
  EXPECT_EQ(play(usual, nullptr), "avdec_h264");
  others.reset();
  EXPECT_EQ(play(usual, nullptr), "nvh264dec");
  unsetenv("CAMLANE_NVDEC_FAULT");
}

}  // namespace
}  // namespace camlane::tests
