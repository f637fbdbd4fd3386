#include "media/cameras/v4l2_device.hpp"
#include "media/encode/encoder_chains.hpp"
#include "media/gst/element_choice.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

using media::Platform;
using ::testing::ElementsAre;

Platform jetson(const std::string& model) {
  return {
      {"nvv4l2decoder", "nvvidconv", "nvv4l2h264enc", "nvarguscamerasrc", "nvjpegdec", "jpegdec", "x264enc"},
      "NVIDIA Jetson " + model,
      model != "AGX Thor"};
}

std::vector<std::string> elements_of(const std::vector<media::Chain>& chains) {
  std::vector<std::string> elements(chains.size());
  std::transform(chains.begin(), chains.end(), elements.begin(),
                 [](const media::Chain& chain) { return chain.element; });
  return elements;
}

TEST(Elements, AnOrinUsesItsOwn) {
  const Platform orin = jetson("AGX Orin");
  EXPECT_EQ(hardware_decoders(orin, media::VideoCodec::h265, 0).at(0).text, "nvv4l2decoder");
  EXPECT_THAT(hardware_decoders(orin, media::VideoCodec::jpeg, 0).at(0).text, HasSubstr("mjpeg=1"));
  EXPECT_THAT(encoders(orin, {media::Codec::h264, 4000}).at(0).text,
              HasSubstr("nvv4l2h264enc insert-sps-pps=1 bitrate=4000000"));
  EXPECT_THAT(csi_chain(orin, 2, {1920, 1080}, 30),
              HasSubstr("sensor-id=2 ! capsfilter "
                        "caps=\"video/x-raw(memory:NVMM),width=1920,height=1080,framerate=30/1\""));
}

TEST(Elements, AnOrinNanoHasSoftwareBehindItsEmptyEncoder) {
  const std::vector<media::Chain> chains = encoders(jetson("Orin Nano"), {media::Codec::h264, 4000});
  EXPECT_THAT(elements_of(chains), ElementsAre("nvv4l2h264enc", "x264enc"));
  EXPECT_TRUE(chains[0].is_hardware);
  EXPECT_THAT(chains[1].text, HasSubstr("bitrate=4000 "));
}

TEST(Elements, AThorDecodesJpegInSoftware) {
  EXPECT_THAT(hardware_decoders(jetson("AGX Thor"), media::VideoCodec::jpeg, 0), ::testing::IsEmpty());
  EXPECT_THAT(elements_of(hardware_decoders(jetson("AGX Thor"), media::VideoCodec::h264, 0)),
              ElementsAre("nvv4l2decoder"));
}

TEST(Elements, ADesktopUsesNvcodec) {
  const Platform desktop = {{"nvh264dec", "nvh264device1dec", "nvh264enc", "nvcudah264enc", "x264enc"}};
  EXPECT_THAT(elements_of(hardware_decoders(desktop, media::VideoCodec::h264, 1)),
              ElementsAre("nvh264device1dec"));
  EXPECT_THAT(hardware_decoders(desktop, media::VideoCodec::vp9, 0), ::testing::IsEmpty());
  EXPECT_THAT(elements_of(encoders(desktop, {media::Codec::h264, 4000})),
              ElementsAre("nvcudah264enc", "nvh264enc", "x264enc"));
  EXPECT_THAT(error_of([&] { csi_chain(desktop, 0, {}, 0); }), HasSubstr("needs a Jetson"));
}

TEST(V4l2, TheModeGivesWhatWasAsked) {
  const std::vector<media::V4l2Mode> modes = {
      {"YUYV", {640, 480}, 1, 30}, {"YUYV", {1280, 720}, 1, 10},       {"YUYV", {1920, 1080}, 1, 5},
      {"MJPG", {640, 480}, 1, 30}, {"MJPG", {1280, 720}, 1001, 30000}, {"RG10", {1920, 1080}, 1, 30}};
  EXPECT_EQ(choose_mode(modes, {1280, 720}, 30).caps(),
            "image/jpeg,width=1280,height=720,framerate=30000/1001");
  EXPECT_EQ(choose_mode(modes, {1280, 720}, 10).caps(),
            "video/x-raw,format=YUY2,width=1280,height=720,framerate=10/1");
  EXPECT_EQ(choose_mode(modes, {640, 480}, 0).fourcc, "MJPG");
  EXPECT_EQ(choose_mode(modes, {}, 0), modes[4]);
  EXPECT_THAT(error_of([&] {
                choose_mode(modes, {1920, 1080}, 30);
              }),
              ::testing::AllOf(HasSubstr("1920x1080 at 30 fps"), HasSubstr("YUYV 1920x1080 at 5")));
}

TEST(V4l2, ErrorsComeWithTheirFix) {
  EXPECT_THAT(media::explain_v4l2_error("/dev/video2", "No space left on device"),
              HasSubstr("USB bus is full"));
  EXPECT_THAT(media::explain_v4l2_error("/dev/video2", "Permission denied"), HasSubstr("video group"));
}

}  // namespace
}  // namespace camlane::tests
