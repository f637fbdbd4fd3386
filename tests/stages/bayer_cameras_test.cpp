#include "media/cameras/v4l2_modes.hpp"
#include "media/gst/video_format.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

std::string caps_chosen_from(const std::vector<media::V4l2Mode>& modes, kernels::Size size = {}) {
  return media::choose_mode(modes, size, 0).caps();
}

TEST(BayerModes, EachFourccHasItsPattern) {
  for (const auto& [fourcc, pattern] :
       {std::pair{"RGGB", "rggb"}, {"BA81", "bggr"}, {"GRBG", "grbg"}, {"GBRG", "gbrg"}}) {
    EXPECT_EQ(caps_chosen_from({{"RG10", {1280, 960}, 1, 30}, {fourcc, {640, 480}, 1, 30}}),
              std::string("video/x-bayer,format=") + pattern + ",width=640,height=480,framerate=30/1");
  }
}

TEST(BayerModes, ComeAfterTheCamerasOwnColorAndBeforeGray) {
  const std::vector<media::V4l2Mode> modes = {
      {"GREY", {1280, 960}, 1, 30}, {"GRBG", {1280, 960}, 1, 30}, {"YUYV", {1280, 720}, 1, 10}};
  EXPECT_THAT(caps_chosen_from({modes[1], modes[2]}), HasSubstr("YUY2"));
  EXPECT_THAT(caps_chosen_from(modes, {1280, 960}), HasSubstr("grbg"));
}

/// Of a picture of 5x4. `meta_pitch` is what a GstVideoMeta says, if there is one.
pipeline::Frame bayer_frame_in(std::size_t bytes, const std::string& format = "rggb", int meta_pitch = 0) {
  gst_init(nullptr, nullptr);
  const media::Owned<GstBuffer> buffer(gst_buffer_new_allocate(nullptr, bytes, nullptr));
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets = {};
  std::array<gint, GST_VIDEO_MAX_PLANES> pitches = {meta_pitch};
  if (meta_pitch > 0) {
    gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, 5, 4, 1,
                                   offsets.data(), pitches.data());
  }
  const media::Owned<GstCaps> caps(
      gst_caps_from_string(("video/x-bayer,width=5,height=4,format=" + format).c_str()));
  const media::Owned<GstSample> sample(gst_sample_new(buffer.get(), caps.get(), nullptr, nullptr));
  return media::map_frame(sample.get());
}

TEST(BayerBuffers, RowsMayBePaddedInAnyWay) {
  for (const auto& [bytes, pitch] : {std::pair{20, 5}, {21, 5}, {32, 8}, {35, 8}, {256, 64}})
    EXPECT_EQ(bayer_frame_in(bytes).view.plane().pitch, pitch) << bytes;
  EXPECT_EQ(bayer_frame_in(256, "rggb", 16).view.plane().pitch, 16);
}

TEST(BayerBuffers, OneThatIsShortOrDeeperIsAnError) {
  EXPECT_THAT(error_of([] { bayer_frame_in(19); }), HasSubstr("19 bytes, too few"));
  EXPECT_THAT(error_of([] { bayer_frame_in(32, "rggb", 16); }), HasSubstr("too few"));
  EXPECT_THAT(error_of([] { bayer_frame_in(64, "rggb10le"); }), HasSubstr("only the 8-bit ones"));
}

}  // namespace
}  // namespace camlane::tests
