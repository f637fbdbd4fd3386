#include <opencv2/calib3d.hpp>
#include <opencv2/imgcodecs.hpp>

#include "kernels/surround/sampling.hpp"
#include "stages/rig/lens_file.hpp"
#include "stages/rig/rig_file.hpp"
#include "stages/rig/virtual_rig.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

using stages::Lens;
using stages::LensModel;

Lens corpus_lens(const std::string& name, const stages::LensHints& hints = {}) {
  return stages::parse_lens(read_file(source_folder() / "tests/fuzz/corpus" / name).substr(1), name, hints);
}

TEST(LensFile, EveryToolsFormatGivesTheSameLens) {
  for (const char* name : {"lens-opencv", "lens-xml", "lens-ros", "lens-kalibr"}) {
    const Lens lens = corpus_lens(name);
    EXPECT_EQ(lens.model, LensModel::fisheye) << name;
    EXPECT_EQ(lens.matrix, cv::Matx33d(300, 0, 480, 0, 310, 320, 0, 0, 1)) << name;
    EXPECT_THAT(lens.distortion, ::testing::ElementsAre(0.1, -0.02, 0.003, 0)) << name;
    EXPECT_EQ(lens.size, (kernels::Size{960, 640})) << name;
  }
}

TEST(LensFile, WhatIsUnclearIsRefused) {
  const auto refusal = [](const std::string& text, const stages::LensHints& hints = {}) {
    return error_of([&] { stages::parse_lens(text, "l.yaml", hints); });
  };
  const std::string bare = "K: [300, 0, 480, 0, 310, 320, 0, 0, 1]\nD: [0, 0, 0, 0]\n";
  EXPECT_THAT(refusal(bare), HasSubstr("set model"));
  EXPECT_EQ(refusal(bare, {LensModel::pinhole}), "");
  EXPECT_THAT(refusal(bare + "model: fisheye", {LensModel::pinhole}), HasSubstr("the file says fisheye"));
  EXPECT_THAT(refusal("K: [300,5, 0, 480, 0, 310, 320, 0, 0, 1]"),
              ::testing::ContainsRegex("l.yaml:1.*comma"));
  EXPECT_THAT(refusal("cam0: {intrinsics: []}\ncam1: {intrinsics: []}"), HasSubstr("cam0, cam1"));
  EXPECT_THAT(refusal("hello: 1"), HasSubstr("no camera_matrix"));
}

TEST(Lens, ProjectsAsOpenCvDoesAndBack) {
  const Lens fisheye = corpus_lens("lens-ros");
  const Lens pinhole = {LensModel::pinhole,
                        fisheye.matrix,
                        {-0.2, 0.05, 0.002, -0.001, 0.01, 0.02, 0, 0, 0.001, 0, -0.002, 0, 0.01, -0.02},
                        {}};
  for (const cv::Point3d point : {cv::Point3d(0, 0, 1), {0.5, -0.3, 1}, {-0.7, 0.4, 1}}) {
    std::vector<cv::Point2d> expected;
    cv::fisheye::projectPoints(std::vector{point}, expected, cv::Vec3d(), cv::Vec3d(), fisheye.matrix,
                               fisheye.distortion);
    EXPECT_LT(cv::norm(fisheye.pixel_of(point) - expected[0]), 1e-6);
    cv::projectPoints(std::vector{point}, cv::Vec3d(), cv::Vec3d(), pinhole.matrix, pinhole.distortion,
                      expected);
    EXPECT_LT(cv::norm(pinhole.pixel_of(point) - expected[0]), 1e-6);
    EXPECT_LT(cv::norm(pinhole.ray_of(expected[0]).value() - cv::normalize(cv::Vec3d(point))), 1e-4);
  }
  const cv::Vec3d behind = cv::normalize(cv::Vec3d(1, 0.2, -0.2));
  EXPECT_LT(cv::norm(fisheye.ray_of(fisheye.pixel_of(behind)).value() - behind), 1e-4);
}

TEST(Lens, ScalesToTheSameShapeOnly) {
  EXPECT_EQ(corpus_lens("lens-ros").scaled_to({480, 320}).matrix,
            cv::Matx33d(150, 0, 239.75, 0, 155, 159.75, 0, 0, 1));
  EXPECT_THAT(error_of([] {
                return corpus_lens("lens-ros").scaled_to({1280, 720});
              }),
              ::testing::ContainsRegex("1280x720.*960x640"));
}

class RigFile : public Workspace {
 protected:
  /// The built-in rig, with one piece of its text changed.
  [[nodiscard]] stages::Rig changed(const std::string& from, const std::string& to) const {
    std::string text = read_file(source_folder() / "configs/virtual-rig/rig.yaml");
    write("lens.yaml", read_file(source_folder() / "configs/virtual-rig/lens.yaml"));
    return stages::read_rig(write("rig.yaml", text.replace(text.find(from), from.size(), to)));
  }

  [[nodiscard]] std::string refusal_of_points(const std::string& points) const {
    return error_of([&] {
      return changed("cameras:\n", "cameras:\n  extra: {lens: lens.yaml, ground_points: [" + points + "]}\n");
    });
  }

  static constexpr stages::GroundView kCoarse = {{120, 160}, 0.1};
};

TEST_F(RigFile, TheBuiltInOneFindsEachCamerasPlace) {
  const stages::Rig rig = changed("", "");
  for (const stages::RigCamera& camera : rig.cameras) {
    EXPECT_THAT(camera.sides, ::testing::ElementsAre(camera.name));
    EXPECT_LT(camera.fit.worst_error_cm, 0.3);
    EXPECT_EQ(camera.fit.doubt, "");
  }
  EXPECT_LT(cv::norm(rig.cameras[2].fit.position - cv::Point2d(0.6, 0.93)), 0.02);
}

TEST_F(RigFile, ALensIsAFileOrItsKeysButNeverBoth) {
  const std::string keys = "calibration: {model: fisheye, k: [280, 280, 479.5, 319.5], d: [0, 0, 0, 0]}";
  EXPECT_EQ(changed("lens: lens.yaml", keys).cameras[0].describe(), changed("", "").cameras[0].describe());
  const auto refusal_of = [&](const std::string& text) {
    return error_of([&] { return changed("lens: lens.yaml", text); });
  };
  EXPECT_THAT(refusal_of(keys + "\n    lens: lens.yaml"), HasSubstr("not both"));
  EXPECT_THAT(refusal_of(""), HasSubstr("camera \"front\": \"lens\" is missing"));
  EXPECT_THAT(refusal_of("calibration: lens.yaml"), HasSubstr("has no camera_matrix"));
}

TEST_F(RigFile, APointThatDisagreesIsNamed) {
  EXPECT_THAT(changed("[5, 2.5]", "[5, 2.9]").cameras[0].describe(), HasSubstr("ground_points[2]"));
  EXPECT_THAT(changed("[3, -1.5]", "[3, 1.5]").cameras[0].describe(), HasSubstr("ground_points[1]"));
  EXPECT_THAT(error_of([&] { return changed("[5, 2.5]", "[500, 2.5]"); }),
              HasSubstr("ground_points[2] (ground [500, 2.5]) lies far"));
}

TEST_F(RigFile, OrdinaryClickingErrorIsNotBlamed) {
  const stages::Rig rig = stages::virtual_rig();
  cv::RNG random(1);
  int blamed = 0;
  for (int round = 0; round < 100; ++round) {
    const stages::RigCamera& camera = rig.cameras[round % 4];
    std::vector<stages::GroundPoint> points = camera.points;
    for (stages::GroundPoint& point : points)
      point.pixel += cv::Point2d(random.gaussian(1), random.gaussian(1));
    blamed += stages::fit_ground(camera.lens, points).doubt.empty() ? 0 : 1;
  }
  EXPECT_LE(blamed, 10);
}

TEST_F(RigFile, BadPointsAreRefusedByName) {
  const std::string three =
      "{pixel: [300, 300], ground: [3, 0]}, {pixel: [400, 350], ground: [4, 0]}, {pixel: [500, 300], ground: "
      "[5, 0]}";
  EXPECT_THAT(refusal_of_points(three), ::testing::ContainsRegex("\"extra\": too few"));
  EXPECT_THAT(refusal_of_points(three + ", {pixel: [600, 400], ground: [5, 1]}"),
              ::testing::ContainsRegex("\"extra\": .*in a line"));
  EXPECT_THAT(refusal_of_points(three + ", {pixel: [1600, 400], ground: [5, 1]}"), HasSubstr("outside"));
  EXPECT_THAT(refusal_of_points("{pixel: [300,5, 300], ground: [3, 0]}"), HasSubstr("comma"));
}

TEST_F(RigFile, ACameraIsUsedOnlyOutwardOfItsSideAndOutsideItsMask) {
  cv::Mat mask(64, 96, CV_8U, cv::Scalar(255));
  mask.colRange(0, 48).setTo(0);
  cv::imwrite(folder / "mask.png", mask);
  const stages::Rig rig = changed("  front:\n", "  front:\n    mask: mask.png\n");
  const stages::ViewMap map = make_ground_map(rig, kCoarse);
  int uses = 0;
  for (int i = 0; i < std::ssize(map.first); ++i) {
    const std::div_t at = std::div(i, 120);
    for (const kernels::Spot spot : {map.first[i], map.second[i]}) {
      if (map.blend[i] == kernels::kPainted || spot == kernels::kNoSpot || kernels::camera_of(spot) != 0)
        continue;
      EXPECT_GT(kCoarse.ground_at(at.rem, at.quot).x, 2.3);
      EXPECT_LT(kCoarse.ground_at(at.rem, at.quot).y, 0);
      ++uses;
    }
  }
  EXPECT_GT(uses, 2000);
}

TEST_F(RigFile, CamerasThatOverlapOnlyFarFromTheVehicleAreBalanced) {
  stages::Rig rig = stages::virtual_rig();
  rig.vehicle.length = 0.6;
  rig.vehicle.width = 0.24;
  for (stages::RigCamera& camera : rig.cameras) camera.solve(rig.vehicle);
  std::set<int> measured;
  for (const kernels::OverlapPatch& patch : make_ground_map(rig, kCoarse).patches)
    measured.insert({kernels::camera_of(patch.first[0]), kernels::camera_of(patch.second[0])});
  EXPECT_EQ(measured.size(), 4U);
}

TEST_F(RigFile, EightCamerasAllTakePart) {
  stages::Rig rig = stages::virtual_rig();
  for (int corner = 0; corner < 4; ++corner) {
    stages::RigCamera& camera =
        rig.cameras.emplace_back(stages::RigCamera{"corner", rig.cameras[0].lens, rig.cameras[0].points});
    const double turn = CV_PI / 4 + corner * CV_PI / 2;
    for (auto& [pixel, ground] : camera.points) {
      ground = cv::Matx22d(std::cos(turn), -std::sin(turn), std::sin(turn), std::cos(turn)) *
                   (ground - cv::Point2d(2.25, 0)) +
               cv::Point2d(std::copysign(2.3, std::cos(turn)), std::copysign(0.95, std::sin(turn)));
    }
    camera.solve(rig.vehicle);
    EXPECT_EQ(camera.sides.size(), 2U);
  }
  const stages::ViewMap map = make_ground_map(rig, kCoarse);
  std::set<int> used;
  for (std::size_t i = 0; i < map.first.size(); ++i) {
    ASSERT_NE(map.first[i], map.blend[i] == kernels::kPainted ? 0 : kernels::kNoSpot);
    if (map.blend[i] != kernels::kPainted) used.insert(kernels::camera_of(map.first[i]));
  }
  EXPECT_EQ(used.size(), 8U);
}

TEST_F(RigFile, TheVehicleComesFromTheUsersPicture) {
  cv::imwrite(folder / "car.png", cv::Mat(20, 10, CV_8UC4, cv::Scalar(0, 0, 255, 255)));
  const stages::ViewMap map =
      make_ground_map(changed("width: 1.9", "width: 1.9, image: car.png"), {{100, 100}, 0.05});
  EXPECT_EQ(std::count(map.blend.begin(), map.blend.end(), kernels::kPainted), 92 * 38);
  EXPECT_EQ(map.first[50 * 100 + 50], kernels::pack_rgb(255, 0, 0));
}

}  // namespace
}  // namespace camlane::tests
