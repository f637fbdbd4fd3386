#include "stages/rig/virtual_rig.hpp"

#include <opencv2/imgproc.hpp>

#include "stages/rig/virtual_things.hpp"

namespace camlane::stages {
namespace {

constexpr double kHalfSpan = 12;
/// Of an ideal equidistant lens, 196 degrees across.
constexpr double kFocalLength = 280;
constexpr double kTexelsPerMeter = 100;

struct Mount {
  cv::Vec3d position;
  double yaw_deg;
  double pitch_deg;
  cv::Scalar exposure;

  [[nodiscard]] cv::Matx33d to_camera() const {
    const double yaw = yaw_deg * CV_PI / 180;
    const double pitch = pitch_deg * CV_PI / 180;
    const cv::Vec3d axis(std::cos(yaw) * std::cos(pitch), std::sin(yaw) * std::cos(pitch), -std::sin(pitch));
    const cv::Vec3d right(std::sin(yaw), -std::cos(yaw), 0);
    const cv::Vec3d down = axis.cross(right);
    return {right[0], right[1], right[2], down[0], down[1], down[2], axis[0], axis[1], axis[2]};
  }
};

const Mount& mount_of(const std::string& name) {
  static const std::map<std::string, Mount> kMounts = {
      {"front", {{2.25, 0, 0.9}, 0, 35, {1.1, 1.08, 1.02}}},
      {"back", {{-2.25, 0, 1.1}, 180, 40, {0.78, 0.8, 0.86}}},
      {"left", {{0.6, 0.93, 1.2}, 90, 55, {0.94, 0.88, 0.8}}},
      {"right", {{0.6, -0.93, 1.2}, -90, 55, {1.08, 1.14, 1.16}}}};
  return kMounts.at(name);
}

/// Rows run backwards along x, over one period; columns run to the right.
cv::Point2d texel_of(double x, double y) {
  return {(kHalfSpan - y) * kTexelsPerMeter - 0.5, (kVirtualPeriod - x) * kTexelsPerMeter - 0.5};
}

/// Grain that repeats with the ground.
cv::Mat grain(cv::Size size, int coarseness, double strength) {
  cv::Mat noise(size / coarseness, CV_32F);
  cv::RNG(coarseness).fill(noise, cv::RNG::NORMAL, 0, strength);
  cv::copyMakeBorder(noise, noise, 2, 2, 0, 0, cv::BORDER_WRAP);
  cv::resize(noise, noise, {}, coarseness, coarseness, cv::INTER_CUBIC);
  return noise.rowRange(2 * coarseness, 2 * coarseness + size.height);
}

cv::Mat paint_ground() {
  const cv::Size size(cvRound(2 * kHalfSpan * kTexelsPerMeter), cvRound(kVirtualPeriod * kTexelsPerMeter));
  cv::Mat ground(size, CV_8UC3, cv::Scalar(98, 101, 106));
  const auto box = [&](double x0, double x1, double y0, double y1, const cv::Scalar& color) {
    cv::rectangle(ground, texel_of(x0, y0), texel_of(x1, y1), color, cv::FILLED);
  };
  const cv::Scalar white(212, 212, 208);
  for (const double side : {-1, 1}) {
    box(0, kVirtualPeriod, side * 7.4, side * kHalfSpan, {84, 122, 66});
    box(0, kVirtualPeriod, side * 7.1, side * 7.4, {170, 168, 160});
    box(0.1, 2.5, side * 2.7, side * 7.1, side > 0 ? cv::Scalar(62, 104, 158) : cv::Scalar(72, 128, 98));
    box(0, kVirtualPeriod, side * 2.58, side * 2.7, white);
    for (const double x : {0.0, 2.5}) box(x, x + 0.12, side * 2.7, side * 7.1, white);
    box(3.2, 4.6, side * 6.2, side * 6.35, {208, 172, 56});
    box(0.6, 3.2, side * 1.7, side * 1.8, {208, 172, 56});
    cv::putText(ground, side > 0 ? "P" : "E", texel_of(0.85, side * 4.3 + 0.42), cv::FONT_HERSHEY_SIMPLEX, 4,
                white, 12, cv::LINE_AA);
  }
  box(1.6, 3.1, -0.09, 0.09, white);
  cv::fillConvexPoly(ground, std::vector<cv::Point>{texel_of(3.9, 0), texel_of(3, 0.36), texel_of(3, -0.36)},
                     white, cv::LINE_AA);
  cv::Mat shade;
  cv::cvtColor(grain(size, 4, 3) + grain(size, 40, 2), shade, cv::COLOR_GRAY2RGB);
  cv::add(ground, shade, ground, cv::noArray(), CV_8U);
  cv::GaussianBlur(ground, ground, {5, 5}, 1);
  return ground;
}

cv::Mat sample_ground(const cv::Mat& texels, double phase) {
  static const cv::Mat kGround = paint_ground();
  cv::Mat rgb;
  cv::remap(kGround, rgb, texels - cv::Scalar(0, phase * kGround.rows), cv::noArray(), cv::INTER_LINEAR,
            cv::BORDER_WRAP);
  return rgb;
}

cv::Vec2f texel_under(cv::Point2d ground) {
  const cv::Point2f texel =
      texel_of(std::fmod(ground.x, kVirtualPeriod), std::clamp(ground.y, 0.1 - kHalfSpan, kHalfSpan - 0.1));
  return {texel.x, texel.y};
}

}  // namespace

const std::vector<std::string>& virtual_camera_names() {
  static const std::vector<std::string> kNames = {"front", "back", "left", "right"};
  return kNames;
}

std::function<void(double, cv::Mat&)> virtual_camera(const std::string& name, Size size) {
  const Mount& mount = mount_of(name);
  const cv::Matx33d to_vehicle = mount.to_camera().t();
  cv::Mat_<cv::Vec2f> texels(size.height, size.width, cv::Vec2f());
  cv::Mat_<cv::Vec3b> backdrop(texels.size(), cv::Vec3b());
  cv::Mat_<std::uint8_t> covered(texels.size(), 0);
  cv::Mat_<std::uint8_t> own_body(texels.size(), 0);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const cv::Point2d at(((x + 0.5) / size.width - 0.5) * kVirtualPictureSize.width / kFocalLength,
                           ((y + 0.5) / size.height - 0.5) * kVirtualPictureSize.height / kFocalLength);
      const double angle = std::max(cv::norm(at), 1e-9);
      const cv::Vec3d ray = to_vehicle * cv::Vec3d(at.x * std::sin(angle) / angle,
                                                   at.y * std::sin(angle) / angle, std::cos(angle));
      const cv::Vec3d hit = mount.position - ray * (mount.position[2] / std::min(ray[2], -1e-3));
      texels(y, x) = texel_under({hit[0], hit[1]});
      const bool bodywork = ray[2] < 0 && std::abs(hit[0]) < 2.2 && std::abs(hit[1]) < 0.88;
      covered(y, x) = bodywork || ray[2] > -0.03 ? 1 : 0;
      own_body(y, x) = bodywork ? 1 : 0;
      backdrop(y, x) = bodywork ? cv::Vec3d(36, 44, 62)
                                : cv::Vec3d(196, 208, 218) - cv::Vec3d(150, 90, 20) * std::max(ray[2], 0.0);
    }
  }
  const auto pixel_of = [size, to_camera = mount.to_camera()](const cv::Vec3d& direction) {
    const cv::Vec3d ray = to_camera * direction;
    const double reach = kFocalLength * angle_from_axis(ray) / std::max(std::hypot(ray[0], ray[1]), 1e-9);
    return cv::Point2d((ray[0] * reach / kVirtualPictureSize.width + 0.5) * size.width - 0.5,
                       (ray[1] * reach / kVirtualPictureSize.height + 0.5) * size.height - 0.5);
  };
  return [=, exposure = mount.exposure, eye = mount.position](double phase, cv::Mat& rgb) {
    rgb = sample_ground(texels, phase);
    backdrop.copyTo(rgb, covered);
    draw_virtual_things(phase, eye, pixel_of, rgb);
    backdrop.copyTo(rgb, own_body);
    cv::transform(rgb, rgb, cv::Matx33d::diag({exposure[0], exposure[1], exposure[2]}));
  };
}

Rig virtual_rig() {
  const auto [width, height] = kVirtualPictureSize;
  const Lens lens = {LensModel::fisheye,
                     {kFocalLength, 0, (width - 1) / 2.0, 0, kFocalLength, (height - 1) / 2.0, 0, 0, 1},
                     {0, 0, 0, 0},
                     kVirtualPictureSize};
  Rig rig = {{4.6, 1.9}, {}, {}};
  for (const std::string& name : virtual_camera_names()) {
    const Mount& mount = mount_of(name);
    RigCamera& camera = rig.cameras.emplace_back(RigCamera{name, lens});
    for (const auto& [x, y] : {std::pair{300, 300}, {660, 300}, {300, 420}, {660, 420}}) {
      const cv::Vec3d ray = mount.to_camera().t() * *lens.ray_of(cv::Point2d(x, y));
      const cv::Vec3d hit = mount.position - ray * (mount.position[2] / ray[2]);
      camera.points.push_back({cv::Point2d(x, y), {hit[0], hit[1]}});
    }
    camera.solve(rig.vehicle);
  }
  return rig;
}

cv::Mat virtual_ground(double phase, const GroundView& view) {
  cv::Mat_<cv::Vec2f> texels(view.size.height, view.size.width);
  for (int y = 0; y < texels.rows; ++y) {
    for (int x = 0; x < texels.cols; ++x) texels(y, x) = texel_under(view.ground_at(x, y));
  }
  return sample_ground(texels, phase);
}

}  // namespace camlane::stages
