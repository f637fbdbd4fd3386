#include "media/files/segment_writer.hpp"

#include <gst/gst.h>

#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

/// A writer whose files cannot be named, as when their folder is unusable.
class Segments : public ::testing::Test {
 protected:
  Segments() { gst_init(nullptr, nullptr); }

  /// What each of them throws, if anything.
  std::vector<std::string> write(int packets, bool key) {
    std::vector<std::string> errors;
    for (int i = 0; i < packets; ++i) {
      media::Packet packet;
      packet.data.reset(gst_buffer_new());
      packet.caps.reset(gst_caps_new_empty_simple("video/x-h264"));
      if (!key) GST_BUFFER_FLAG_SET(packet.data.get(), GST_BUFFER_FLAG_DELTA_UNIT);
      const std::string error = error_of([&] { writer.write(packet, deadline); });
      if (!error.empty()) errors.push_back(error);
    }
    return errors;
  }

  pipeline::StopDeadline deadline;
  media::SegmentWriter writer{{.next_path = [](const media::Packet&, std::int64_t) -> fs::path {
    throw std::runtime_error("no folder");
  }}};
};

// The recorder passes over some seconds of packets after each throw, so needless ones keep it from ever
// resuming.

TEST_F(Segments, AFileThatCannotStartIsTriedAtEachKeyFrameAndNowhereElse) {
  for (int group = 0; group < 3; ++group) {
    EXPECT_THAT(write(1, true), ::testing::ElementsAre(HasSubstr("no folder")));
    EXPECT_THAT(write(1000, false), ::testing::IsEmpty());
  }
}

TEST_F(Segments, AStreamWithNoKeyFrameFailsOnceAndAtItsEnd) {
  EXPECT_THAT(write(3000, false), ::testing::ElementsAre(HasSubstr("is a key frame")));
  EXPECT_THAT(error_of([&] { writer.close(deadline); }), HasSubstr("none of its 3000 frames"));
}

}  // namespace

}  // namespace camlane::tests
