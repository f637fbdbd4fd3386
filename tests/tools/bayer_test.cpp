#include "tests/support/bayer.hpp"

#include "tests/tools/served.hpp"

namespace camlane::tests {
namespace {

class Bayer : public Served {
 protected:
  /// videotestsrc's orange, as a live camera.
  static std::string orange_camera(const std::string& name, const std::string& keys = "") {
    return "{name: " + name + keys +
           ", uri: 'gst:videotestsrc is-live=true pattern=solid-color foreground-color=0xffc87828 ! "
           "video/x-bayer,format=grbg,width=161,height=121'}";
  }

  static double distance_from_orange(const cv::Mat& picture) {
    return difference(picture, cv::Mat(picture.size(), CV_8UC3, cv::Scalar(40, 120, 200)));
  }
};
ON_BOTH_BACKENDS(Bayer);

TEST_P(Bayer, EveryPatternGivesOpenCvsPicture) {
  // GStreamer pads each row to four bytes.
  const cv::Mat rows = noise({68, 45}, 1, CV_8UC1);
  write("samples.raw", std::string(rows.ptr<char>(), rows.total()));
  std::string cameras;
  for (const BayerCase& pattern : kBayerCases) {
    cameras += std::string("- {name: ") + pattern.name +
               ", uri: 'gst:multifilesrc location=samples.raw loop=true num-buffers=2 "
               "caps=video/x-bayer,width=67,height=45,framerate=30/1,format=" +
               pattern.name + "'}\n";
  }
  write("c.yaml", "outputs: ['{camera}.png']\ncameras:\n" + cameras);
  expect(0, camlane("run c.yaml"));
  for (const BayerCase& pattern : kBayerCases) {
    const cv::Mat picture = picture_at(folder / (std::string(pattern.name) + ".png"));
    ASSERT_EQ(picture.size(), cv::Size(67, 45));
    EXPECT_LE(distance_from_opencv(picture, rows.colRange(0, 67).clone(), pattern), 1) << pattern.name;
  }
}

TEST_P(Bayer, IsConvertedPreviewedAndRecorded) {
  serve("cameras: [" + orange_camera("raw") + ", " + orange_camera("rgb", ", format: rgb") + ", " +
        orange_camera("nv12", ", format: nv12") +
        "]\nstages: [flip]\noutputs: ['live/{camera}.png']\nrecord: {dir: rec}");
  ASSERT_TRUE(becomes_healthy());
  const std::string jpeg = get("/snapshot/raw.jpg").body;
  ASSERT_FALSE(jpeg.empty());
  EXPECT_LE(
      distance_from_orange(cv::imdecode(std::vector<uchar>(jpeg.begin(), jpeg.end()), cv::IMREAD_COLOR)), 4);
  EXPECT_EQ(running->interrupt().status, 0) << running->log();
  expect(0, camlane("replay c.yaml rec --frames 1 --output 'again/{camera}.png'"));
  for (const char* name : {"live/raw", "live/rgb", "live/nv12", "again/raw"}) {
    const cv::Mat picture = picture_at(folder / (std::string(name) + ".png"));
    EXPECT_EQ(picture.size(), cv::Size(161, 121)) << name;
    EXPECT_LE(distance_from_orange(picture), 4) << name;
  }
}

}  // namespace
}  // namespace camlane::tests
