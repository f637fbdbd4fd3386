#include <opencv2/calib3d.hpp>

#include "stages/rig/virtual_rig.hpp"
#include "tests/support/media.hpp"

namespace camlane::tests {

namespace {

class Surround : public OnBackends {
 protected:
  cv::Mat real_view(const std::string& flags = "") {
    std::string config = "cameras:\n";
    for (const std::string name : {"front", "back", "left", "right"})
      config += "  - {name: " + name + ", uri: " + in_quotes(data_folder() / "rig" / (name + ".jpg")) + "}\n";
    write("c.yaml", config + "stages: [{type: surround, rig: " + in_quotes(data_folder() / "rig/rig.yaml") +
                        "}]\noutputs: [view.png]");
    expect(0, camlane("run c.yaml " + flags));
    return picture_at(folder / "view.png");
  }

  void drive(const std::string& flags) {
    std::string command = "run " + in_quotes(source_folder() / "configs/surround.yaml") +
                          " --output 'out/{frame}.png' --set stages.0.width=600 --set stages.0.height=800 "
                          "--set stages.0.meters_per_pixel=0.02 " +
                          flags;
    for (const char* camera : {"0", "1", "2", "3"})
      command += std::string(" --set cameras.") + camera + ".live=false";
    expect(0, camlane(command));
  }

  /// Straight out from the front, back, left and right, in shares of the view.
  static std::vector<cv::Rect> sides_of(cv::Size size) {
    std::vector<cv::Rect> sides;
    for (const cv::Rect2d& part : {cv::Rect2d(0.43, 0.2, 0.14, 0.12), cv::Rect2d(0.43, 0.69, 0.14, 0.11),
                                   cv::Rect2d(0.2, 0.4, 0.19, 0.2), cv::Rect2d(0.61, 0.4, 0.19, 0.2)}) {
      sides.emplace_back(cv::Rect2d(part.x * size.width, part.y * size.height, part.width * size.width,
                                    part.height * size.height));
    }
    return sides;
  }

  /// The brightest side's gain against the truth over the darkest's, in the channel where that is most.
  static double unevenness(const cv::Mat& view, const cv::Mat& truth) {
    double worst = 1;
    for (const cv::Rect& one : sides_of(view.size())) {
      for (const cv::Rect& other : sides_of(view.size())) {
        for (int c = 0; c < 3; ++c)
          worst = std::max(worst, cv::mean(view(one))[c] / cv::mean(truth(one))[c] /
                                      cv::mean(view(other))[c] * cv::mean(truth(other))[c]);
      }
    }
    return worst;
  }

  static cv::Mat true_ground() {
    cv::Mat bgr;
    cv::cvtColor(stages::virtual_ground(0, {{600, 800}, 0.02}), bgr, cv::COLOR_RGB2BGR);
    return bgr;
  }
};
ON_BOTH_BACKENDS(Surround);

TEST_P(Surround, TheRealRigMatchesOpenCvStraightOutFromEachSide) {
  NEEDS_DATA()
  const cv::Mat view = real_view("--set stages.0.balance=false");
  const cv::Mat expected = picture_at(data_folder() / "rig/expected.jpg");
  ASSERT_EQ(view.size(), cv::Size(1200, 1600));
  for (const cv::Rect& side : sides_of(view.size()))
    EXPECT_GT(blurred_psnr(view(side).clone(), expected(side).clone()), 33) << side;
  EXPECT_THAT(expect(0, "camlane check c.yaml").out,
              ::testing::ContainsRegex("camera \"left\" looks out left;.* error [0-9.]+ cm"));
}

TEST_P(Surround, AViewThatShowsLittleOfTheSeamsHasTheSameColours) {
  NEEDS_DATA()
  const cv::Mat whole = real_view("");
  const cv::Mat strip = real_view("--set stages.0.height=540");
  EXPECT_LE(difference(strip, whole(cv::Rect(0, 530, 1200, 540))), 2);
}

TEST_P(Surround, TheVirtualRigGivesTheTrueGroundAcrossTheSeams) {
  drive("--frames 1");
  const cv::Mat view = picture_at(folder / "out/000000.png");
  cv::Mat outside(view.size(), CV_8U, cv::Scalar(0));
  outside(cv::Rect(100, 150, 400, 500)) = 255;
  outside(cv::Rect(245, 275, 110, 250)) = 0;
  const cv::Mat truth = true_ground();
  cv::Mat scaled;
  cv::Scalar gain;
  for (int c = 0; c < 3; ++c) gain[c] = cv::mean(truth, outside)[c] / cv::mean(view, outside)[c];
  cv::multiply(view, gain, scaled);
  EXPECT_LT(cv::norm(scaled, truth, cv::NORM_L1, outside) / (3 * cv::countNonZero(outside)), 3);
}

TEST_P(Surround, BalanceEvensTheCamerasWithoutFlicker) {
  drive("--frames 1 --set stages.0.balance=false");
  EXPECT_GT(unevenness(picture_at(folder / "out/000000.png"), true_ground()), 1.3);
  drive("--frames 31");
  const std::vector<fs::path> views = files_in("out");
  EXPECT_LT(unevenness(picture_at(views[0]), true_ground()), 1.05);
  // The plain lane beside the vehicle looks the same wherever it is.
  const cv::Rect lane(225, 270, 20, 260);
  for (std::size_t i = 1; i < views.size(); ++i)
    EXPECT_NEAR(cv::mean(picture_at(views[i])(lane))[1], cv::mean(picture_at(views[i - 1])(lane))[1], 1) << i;
}

TEST_P(Surround, ATinyViewIsBalancedToo) {
  drive("--frames 1");
  const double large = cv::mean(picture_at(folder / "out/000000.png")(cv::Rect(100, 300, 100, 200)))[1];
  drive("--frames 1 --set stages.0.width=60 --set stages.0.height=80 --set stages.0.meters_per_pixel=0.2");
  EXPECT_NEAR(cv::mean(picture_at(folder / "out/000000.png")(cv::Rect(10, 30, 10, 20)))[1], large, 5);
}

TEST_P(Surround, NeighboursCoverWhatTheyCanOfAnAbsentCamera) {
  drive(
      "--frames 1 --set stages.0.balance=false --set 'stages.0.cameras=[back,left,right]' --set "
      "'outputs.0.cameras=surround'");
  const cv::Mat view = picture_at(folder / "out/000000.png");
  const cv::Rect corner(150, 200, 40, 40);
  EXPECT_NEAR(cv::mean(view(corner))[1] / cv::mean(true_ground()(corner))[1], 0.88, 0.05);
  const cv::Rect ahead(285, 100, 30, 30);
  EXPECT_LT(cv::mean(view(ahead))[1], 0.7 * cv::mean(true_ground()(ahead))[1]);
}

TEST_P(Surround, ACameraMissingFromTheRigIsRefused) {
  EXPECT_THAT(expect(2, camlane("run " + in_quotes(source_folder() / "configs/surround.yaml") +
                                " --output null --set cameras.0.name=nose"))
                  .err,
              HasSubstr("\"nose\" is missing from the rig"));
}

TEST_P(Surround, UndistortEqualsOpenCvsMaps) {
  NEEDS_DATA()
  const cv::FileStorage lens(data_folder() / "rig/front.lens.yaml", cv::FileStorage::READ);
  const cv::Mat raw = picture_at(data_folder() / "rig/front.jpg");
  cv::imwrite(folder / "raw.png", raw);
  write("c.yaml", "cameras: [raw.png]\nstages: [{type: undistort, lens: " +
                      in_quotes(data_folder() / "rig/front.lens.yaml") + "}]\noutputs: [out.png]");
  const cv::Mat matrix = lens["camera_matrix"].mat();
  cv::Mat expected;
  cv::fisheye::undistortImage(raw, expected, matrix, lens["dist_coeffs"].mat(), matrix);
  expect(0, camlane("run c.yaml --set stages.0.model=fisheye"));
  EXPECT_GT(cv::PSNR(picture_at(folder / "out.png"), expected), 55);
  cv::undistort(raw, expected, matrix, lens["dist_coeffs"].mat());
  expect(0, camlane("run c.yaml --set stages.0.model=pinhole"));
  EXPECT_GT(cv::PSNR(picture_at(folder / "out.png"), expected), 55);
  cv::imwrite(folder / "raw.png", raw.colRange(0, 640));
  EXPECT_THAT(expect(2, camlane("run c.yaml --set stages.0.model=fisheye")).err,
              ::testing::ContainsRegex("640x640.*960x640"));
}

TEST_P(Surround, ARosFilesRectificationIsAppliedOnlyWhenAskedFor) {
  cv::Mat raw;
  cv::resize(noise({20, 15}, 1), raw, {320, 240}, 0, 0, cv::INTER_CUBIC);
  cv::imwrite(folder / "raw.png", raw);
  const cv::Matx33d matrix(250, 0, 160, 0, 250, 120, 0, 0, 1);
  const cv::Vec4d terms(0.1, -0.02, 0.001, 0);
  const std::string plain =
      "image_width: 320\nimage_height: 240\ncamera_matrix: {data: [250, 0, 160, 0, 250, 120, 0, 0, 1]}\n"
      "camera_model: fisheye\ndistortion_coefficients: {data: [0.1, -0.02, 0.001, 0]}\n";
  write("ost.yaml", plain +
                        "rectification_matrix: {data: [0.96, -0.28, 0, 0.28, 0.96, 0, 0, 0, 1]}\n"
                        "projection_matrix: {data: [205, 0, 163, -30, 0, 228, 119, 0, 0, 0, 1, 0]}\n");
  write("c.yaml", "cameras: [raw.png]\nstages: [{type: undistort, lens: ost.yaml}]\noutputs: [out.png]");
  const auto psnr_with = [&](const cv::Matx33d& rotation, const cv::Matx33d& view) {
    cv::Mat xs;
    cv::Mat ys;
    cv::Mat expected;
    cv::fisheye::initUndistortRectifyMap(matrix, terms, rotation, view, raw.size(), CV_32FC1, xs, ys);
    cv::remap(raw, expected, xs, ys, cv::INTER_LINEAR);
    return cv::PSNR(picture_at(folder / "out.png"), expected);
  };
  EXPECT_THAT(expect(0, camlane("run c.yaml")).err, HasSubstr("rectify: true"));
  EXPECT_GT(psnr_with(cv::Matx33d::eye(), matrix), 55);
  expect(0, camlane("run c.yaml --set stages.0.rectify=true"));
  EXPECT_GT(psnr_with({0.96, -0.28, 0, 0.28, 0.96, 0, 0, 0, 1}, {205, 0, 163, 0, 228, 119, 0, 0, 1}), 55);
  write("ost.yaml", plain);
  EXPECT_THAT(expect(0, camlane("run c.yaml")).err, Not(HasSubstr("rectify")));
  EXPECT_THAT(expect(2, camlane("run c.yaml --set stages.0.rectify=true")).err,
              HasSubstr("no usable rectification"));
}

using Calibrate = Workspace;

TEST_F(Calibrate, AgreesWithOpenCvAndNamesWhatItSkips) {
  NEEDS_DATA()
  cv::imwrite(folder / "blank.png", cv::Mat(1024, 1280, CV_8U, cv::Scalar(90)));
  const Outcome outcome = expect(0, "camlane calibrate lens " + in_quotes(data_folder() / "chessboard") +
                                        "/*.jpg blank.png --board 7x6 --model fisheye -o lens.yaml");
  EXPECT_THAT(outcome.err, HasSubstr("skipped blank.png"));
  EXPECT_THAT(outcome.out, HasSubstr("10 pictures"));
  const cv::FileStorage lens(folder / "lens.yaml", cv::FileStorage::READ);
  const cv::Matx33d matrix = lens["camera_matrix"].mat();
  for (const auto& [found, known] :
       {std::pair{matrix(0, 0), 349.5}, {matrix(1, 1), 347.7}, {matrix(0, 2), 604.2}, {matrix(1, 2), 531.0}})
    EXPECT_NEAR(found, known, known / 100);
  EXPECT_LT(lens["reprojection_error_px"].real(), 0.35);
  write("c.yaml", "cameras: [blank.png]\nstages: [{type: undistort, lens: lens.yaml}]");
  expect(0, "camlane check c.yaml");
}

TEST_F(Calibrate, TakesAVideoAndWarnsOfPoorCoverage) {
  NEEDS_DATA()
  NEEDS_PROGRAM("ffmpeg")
  expect(0, "ffmpeg -v error -r 1 -i " + in_quotes(data_folder() / "chessboard/img_raw%d.jpg") +
                " -frames:v 5 -c copy board.avi");
  EXPECT_THAT(expect(0, "camlane calibrate lens board.avi --board 7x6 -o lens.xml").err,
              HasSubstr("poor coverage: 5 boards"));
  EXPECT_EQ(cv::FileStorage(folder / "lens.xml", cv::FileStorage::READ)["model"].string(), "fisheye");
}

TEST_P(Surround, TheRealRigShowsNoBlindSpotOrBodyworkAtItsBumper) {
  NEEDS_DATA()
  const cv::Mat view = real_view();
  // From 2.9 to 2.5 m ahead. The paving there is red, the bumper and the shadow are blue, and the drawn car
  // is light.
  std::vector<cv::Mat> bgr;
  cv::split(view(cv::Rect(485, 510, 230, 40)), bgr);
  const cv::Mat is_paving = bgr[2] >= bgr[0];
  const int car_begins = cv::countNonZero(is_paving.col(115));
  ASSERT_THAT(car_begins, ::testing::AllOf(::testing::Gt(2), ::testing::Lt(20)));
  for (const cv::Rect& beside :
       {cv::Rect(0, 0, 230, car_begins), cv::Rect(0, 0, 14, 40), cv::Rect(216, 0, 14, 40)})
    EXPECT_GT(cv::mean(is_paving(beside))[0], 0.97 * 255) << beside;
  EXPECT_GT(cv::mean(view(cv::Rect(560, 535, 80, 15)))[1], 180);
}

}  // namespace

}  // namespace camlane::tests
