#include <opencv2/calib3d.hpp>
#include <regex>

#include "stages/rig/virtual_rig.hpp"
#include "stages/rig/virtual_things.hpp"
#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

/// A view as the manual defines it, which shares no code with the stage's.
struct TrueCamera {
  cv::Vec3d eye;
  cv::Vec3d target;
  double fov_deg;

  static constexpr int kWidth = 320;
  static constexpr int kHeight = 180;

  [[nodiscard]] std::string keys() const {
    return fmt::format(
        "width: {}, height: {}, view: {{eye: [{}, {}, {}], target: [{}, {}, {}], fov_deg: {}}}", kWidth,
        kHeight, eye[0], eye[1], eye[2], target[0], target[1], target[2], fov_deg);
  }

  [[nodiscard]] cv::Vec3d direction_at(double x, double y) const {
    const cv::Vec3d ahead = target - eye;
    const double yaw = std::atan2(ahead[1], ahead[0]);
    const double pitch = std::atan2(-ahead[2], std::hypot(ahead[0], ahead[1]));
    cv::Matx33d about_y;
    cv::Matx33d about_z;
    cv::Rodrigues(cv::Vec3d(0, pitch, 0), about_y);
    cv::Rodrigues(cv::Vec3d(0, 0, yaw), about_z);
    return about_z * about_y *
           cv::Vec3d(kWidth / 2.0 / std::tan(fov_deg * CV_PI / 360), (kWidth - 1) / 2.0 - x,
                     (kHeight - 1) / 2.0 - y);
  }
};

enum class Seen : std::uint8_t { other, floor, thing };

struct TruePicture {
  cv::Mat_<cv::Vec3b> bgr;
  cv::Mat_<std::uint8_t> seen;

  /// Clear of its edges.
  [[nodiscard]] cv::Mat mask_of(Seen what) const {
    cv::Mat mask = seen == static_cast<int>(what);
    cv::erode(mask, mask, cv::Mat(), {-1, -1}, 2);
    return mask;
  }
};

/// The distance to a box, and the axis of the face that is met.
std::optional<std::pair<double, int>> meet(const stages::UprightBox& box, const cv::Vec3d& eye,
                                           const cv::Vec3d& direction) {
  std::pair<double, int> enters = {0, 0};
  double leaves = 1e9;
  for (int axis = 0; axis < 3; ++axis) {
    const double to_low = (box.low[axis] - eye[axis]) / direction[axis];
    const double to_high = (box.high[axis] - eye[axis]) / direction[axis];
    enters = std::max(enters, {std::min(to_low, to_high), axis});
    leaves = std::min(leaves, std::max(to_low, to_high));
  }
  return enters.first > 0 && enters.first < leaves ? std::optional(enters) : std::nullopt;
}

/// By casting rays into the car park.
TruePicture true_picture(const TrueCamera& camera) {
  const stages::GroundView from_above = {{500, 800}, 0.02};
  const cv::Mat_<cv::Vec3b> ground = stages::virtual_ground(0, from_above);
  std::vector<stages::UprightBox> boxes = stages::virtual_things(0);
  std::erase_if(boxes, [](const auto& box) { return std::abs(box.low[0]) > 6; });
  const stages::UprightBox vehicle = {{-2.3, -0.95, 0}, {2.3, 0.95, 1.5}, {}};
  const cv::Size size(TrueCamera::kWidth, TrueCamera::kHeight);
  TruePicture picture = {cv::Mat(cv::Mat::zeros(size, CV_8UC3)), cv::Mat(cv::Mat::zeros(size, CV_8U))};
  for (int y = 0; y < TrueCamera::kHeight; ++y) {
    for (int x = 0; x < TrueCamera::kWidth; ++x) {
      const cv::Vec3d direction = camera.direction_at(x, y);
      if (meet(vehicle, camera.eye, direction)) continue;
      double nearest = direction[2] < 0 ? -camera.eye[2] / direction[2] : 1e9;
      const cv::Vec3d hit = camera.eye + nearest * direction;
      if (std::hypot(std::max(std::abs(hit[0]) - 2.3, 0.0), std::max(std::abs(hit[1]) - 0.95, 0.0)) < 3) {
        picture.bgr(y, x) = ground(cvRound(399.5 - hit[0] / 0.02), cvRound(249.5 - hit[1] / 0.02));
        picture.seen(y, x) = static_cast<int>(Seen::floor);
      }
      for (const stages::UprightBox& box : boxes) {
        const auto met = meet(box, camera.eye, direction);
        if (!met || met->first > nearest) continue;
        nearest = met->first;
        picture.bgr(y, x) = box.shaded(met->second);
        picture.seen(y, x) = static_cast<int>(Seen::thing);
      }
    }
  }
  cv::cvtColor(picture.bgr, picture.bgr, cv::COLOR_RGB2BGR);
  return picture;
}

class DriverScreen : public OnBackends {
 protected:
  static std::string rig() { return "rig: " + in_quotes(source_folder() / "configs/virtual-rig/rig.yaml"); }
  static std::string surround(const std::string& keys) {
    return "{type: surround, " + rig() + ", " + keys + "}";
  }
  static std::string guides(const std::string& keys) { return "{type: guides, " + rig() + ", " + keys + "}"; }

  /// Of still pictures, which are quicker to start than the moving scene.
  void configure(const std::string& stages,
                 const std::vector<std::string>& cameras = stages::virtual_camera_names()) {
    std::string config = "outputs: [out.png]\nstages: [" + stages + "]\ncameras:\n";
    for (const std::string& name : cameras) {
      config += fmt::format("- {{name: {0}, uri: {0}.bmp}}\n", name);
      if (fs::exists(folder / (name + ".bmp"))) continue;
      cv::Mat picture;
      stages::virtual_camera(name, {480, 320})(0, picture);
      cv::cvtColor(picture, picture, cv::COLOR_RGB2BGR);
      cv::imwrite(folder / (name + ".bmp"), picture);
    }
    write("c.yaml", config);
  }

  cv::Mat result_of(const std::string& stages,
                    const std::vector<std::string>& cameras = stages::virtual_camera_names()) {
    configure(stages, cameras);
    expect(0, camlane("run c.yaml"));
    return picture_at(folder / "out.png");
  }

  std::string refusal_of(const std::string& stages) {
    configure(stages);
    return expect(2, camlane("run c.yaml --output null")).err;
  }

  /// The mean error in levels, once the floor's overall colour is matched.
  static double error_of(const cv::Mat& view, const TruePicture& truth, Seen where) {
    const cv::Mat floor = truth.mask_of(Seen::floor);
    const cv::Mat mask = truth.mask_of(where);
    EXPECT_GT(cv::countNonZero(mask), 1500);
    cv::Mat scaled;
    cv::Scalar gain;
    for (int c = 0; c < 3; ++c) gain[c] = cv::mean(truth.bgr, floor)[c] / cv::mean(view, floor)[c];
    cv::multiply(view, gain, scaled);
    return cv::norm(scaled, truth.bgr, cv::NORM_L1, mask) / (3 * cv::countNonZero(mask));
  }

  static bool is_near(const cv::Mat& picture, cv::Point2d pixel, const cv::Vec3d& rgb) {
    const cv::Vec3d bgr = picture.at<cv::Vec3b>(cv::Point(pixel));
    return cv::norm(bgr - cv::Vec3d(rgb[2], rgb[1], rgb[0])) < 25;
  }

  const cv::Vec3d red = {235, 45, 40};
  const cv::Vec3d green = {50, 210, 80};
};
ON_BOTH_BACKENDS(DriverScreen);

TEST_P(DriverScreen, TheFloorIsTrueFromAnywhereAndTheVehicleHidesWhatIsBehindIt) {
  const TrueCamera camera = {{-7, 3, 4}, {0, 0, 0.5}, 75};
  const cv::Mat view = result_of(surround(camera.keys()));
  EXPECT_LT(error_of(view, true_picture(camera), Seen::floor), 4.5);
  // Past the side of the car there is only asphalt.
  EXPECT_GT(cv::mean(view(cv::Rect(140, 90, 8, 8)))[1], 140);
}

TEST_P(DriverScreen, FromACamerasOwnPlaceTheWallIsTrueTooWhateverTheBowl) {
  const TrueCamera camera = {{0.6, 0.96, 1.2}, {0.6, 4, 0.3}, 80};
  const TruePicture truth = true_picture(camera);
  for (const std::string bowl : {"{}", "{floor_m: 1, height_m: 4}"})
    EXPECT_LT(error_of(result_of(surround(camera.keys() + ", bowl: " + bowl), {"left"}), truth, Seen::thing),
              4)
        << bowl;
}

TEST_P(DriverScreen, UprightThingsAreTruerOnTheBowlThanOnFlatGround) {
  const TrueCamera camera = {{0.6, -1, 2.6}, {0.6, 5, 0.3}, 80};
  const TruePicture truth = true_picture(camera);
  const double on_bowl = error_of(result_of(surround(camera.keys())), truth, Seen::thing);
  EXPECT_LT(on_bowl, 0.8 * error_of(result_of(surround(camera.keys() + ", bowl: {floor_m: 100}")), truth,
                                    Seen::thing));
}

TEST_P(DriverScreen, EachNamedViewLooksOutFromItsSideAndALostCameraIsHatched) {
  const auto hatched_share = [](const cv::Mat& part) {
    cv::Mat stripes;
    cv::inRange(part, cv::Scalar(20, 110, 150), cv::Scalar(20, 110, 150), stripes);
    return 4.0 * cv::countNonZero(stripes) / static_cast<double>(part.total());
  };
  const cv::Rect ahead(144, 50, 32, 24);
  for (const std::string& side : stages::virtual_camera_names()) {
    configure(surround("width: 320, height: 180, view: " + side));
    // That camera ends with no frame.
    write("c.yaml",
          std::regex_replace(read("c.yaml"), std::regex(side + ".bmp"),
                             "'gst:videotestsrc num-buffers=0 ! video/x-raw,width=480,height=320'"));
    static_cast<void>(sh(camlane("run c.yaml")));
    const cv::Mat view = picture_at(folder / "out.png");
    EXPECT_NEAR(hatched_share(view(ahead)), 1, 0.05) << side;
    EXPECT_LT(hatched_share(view), 0.7) << side;
    fs::remove(folder / "out.png");
  }
}

TEST_P(DriverScreen, GuidesLieWhereTheVehicleWillBeThroughTheLensAndFromAbove) {
  // Small steps of a vehicle that reverses with its wheels 20 degrees to the left, until the bumper has gone
  // 2 m.
  constexpr double kWheelbase = 2.8;
  cv::Point2d axle(-kWheelbase / 2, 0);
  double heading = 0;
  const auto bumper = [&](double left) {
    return axle + cv::Point2d(cv::Matx22d(std::cos(heading), -std::sin(heading), std::sin(heading),
                                          std::cos(heading)) *
                              cv::Vec2d(-2.3 + kWheelbase / 2, left));
  };
  std::vector<std::pair<cv::Point2d, cv::Vec3d>> expected;
  for (double gone = 0; gone < 2;) {
    const cv::Point2d before = bumper(0);
    axle -= 0.001 * cv::Point2d(std::cos(heading), std::sin(heading));
    heading -= 0.001 * std::tan(20 * CV_PI / 180) / kWheelbase;
    const double then = std::exchange(gone, gone + cv::norm(bumper(0) - before));
    const auto passes = [&](double mark) { return then < mark && gone >= mark; };
    if (passes(0.5)) expected.emplace_back(bumper(0), red);
    if (passes(0.3) || passes(1.5)) {
      for (const double side : {-0.95, 0.95}) expected.emplace_back(bumper(side), gone < 1 ? red : green);
    }
  }
  expected.emplace_back(bumper(0.3), green);
  ASSERT_GT(bumper(0).y, 0.3);

  const std::string stage = guides("steering_deg: 20, wheelbase_m: 2.8");
  const cv::Mat own = result_of(stage, {"back"});
  const cv::Mat above =
      result_of(surround("width: 200, height: 500, meters_per_pixel: 0.02") + ", adjust, " + stage);
  const cv::Matx33d to_camera =
      cv::Matx33d(1, 0, 0, 0, std::cos(40 * CV_PI / 180), -std::sin(40 * CV_PI / 180), 0,
                  std::sin(40 * CV_PI / 180), std::cos(40 * CV_PI / 180)) *
      cv::Matx33d(0, 1, 0, 0, 0, -1, -1, 0, 0);
  for (const auto& [ground, color] : expected) {
    const std::vector<cv::Vec3d> rays = {to_camera * cv::Vec3d(ground.x + 2.25, ground.y, -1.1)};
    std::vector<cv::Point2d> pixels;
    cv::fisheye::projectPoints(rays, pixels, cv::Vec3d(), cv::Vec3d(),
                               cv::Matx33d(140, 0, 239.5, 0, 140, 159.5, 0, 0, 1), cv::Vec4d());
    EXPECT_TRUE(is_near(own, pixels[0], color) || is_near(own, pixels[0] + cv::Point2d(0, 0.5), color))
        << ground << pixels[0];
    EXPECT_TRUE(is_near(above, {99.5 - ground.y / 0.02, 249.5 - ground.x / 0.02}, color)) << ground;
  }
  cv::Mat changed;
  cv::cvtColor(cv::abs(own - picture_at(folder / "back.bmp")), changed, cv::COLOR_BGR2GRAY);
  EXPECT_LT(cv::countNonZero(changed), 0.02 * static_cast<double>(own.total()));
}

TEST_P(DriverScreen, GuidesOnAViewIn3DLieOnItsFloor) {
  const TrueCamera camera = {{7, -2, 4}, {3, 0, 0}, 50};
  const cv::Mat view = result_of(surround(camera.keys()) + ", " + guides("direction: front, marks_m: [1.5]"));
  int drawn = 0;
  for (int y = 0; y < view.rows; ++y) {
    for (int x = 0; x < view.cols; ++x) {
      if (!is_near(view, cv::Point2d(x, y), red)) continue;
      const cv::Vec3d direction = camera.direction_at(x, y);
      const cv::Vec3d ground = camera.eye - direction * (camera.eye[2] / direction[2]);
      // The parked cars are red too.
      if (std::abs(ground[1]) > 2) continue;
      EXPECT_LT(std::min(std::abs(ground[0] - 3.8), std::abs(std::abs(ground[1]) - 0.95)), 0.04) << ground;
      ++drawn;
    }
  }
  EXPECT_GT(drawn, 200);
}

TEST_P(DriverScreen, WhatCannotBeDrawnIsRefusedByName) {
  EXPECT_THAT(refusal_of(surround("view: rear")), HasSubstr("right or a map, not \"rear\""));
  EXPECT_THAT(refusal_of(surround("view: {eye: [1, 2, 3]}")), HasSubstr("\"target\" is missing"));
  EXPECT_THAT(refusal_of(surround("view: {eye: [1, 2], target: [0, 0, 0]}")), HasSubstr("takes [x, y, z]"));
  EXPECT_THAT(refusal_of(surround("view: {eye: [1, 2, 0], target: [0, 0, 0]}")),
              HasSubstr("above the ground"));
  EXPECT_THAT(refusal_of(surround("view: {eye: [1, 2, 3], target: [1, 2, 3]}")), HasSubstr("the same place"));
  EXPECT_THAT(refusal_of("flip, " + guides("direction: back")), HasSubstr("must come before \"flip\""));
  EXPECT_THAT(refusal_of(guides("wheelbase_m: 270")), HasSubstr("only 4.6 m long"));
  EXPECT_THAT(refusal_of(guides("marks_m: [1, 2, 3, 4, 5, 6, 7, 8, 9]")), HasSubstr("the limit is 8"));
}

}  // namespace
}  // namespace camlane::tests
