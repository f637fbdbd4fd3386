#include "stages/rig/virtual_things.hpp"

#include <opencv2/imgproc.hpp>

namespace camlane::stages {
namespace {

void add_car(std::vector<UprightBox>& boxes, double x, double side, const cv::Vec3d& paint) {
  const auto add = [&](double half_width, double near, double far, double bottom, double top,
                       const cv::Vec3d& color) {
    boxes.push_back({{x - half_width, std::min(side * near, side * far), bottom},
                     {x + half_width, std::max(side * near, side * far), top},
                     color});
  };
  add(0.8, 4.4, 7.6, 0, 0.25, {34, 34, 36});
  add(0.88, 4.1, 7.9, 0.25, 0.85, paint);
  add(0.76, 4.9, 7.3, 0.85, 1.3, {52, 70, 92});
  add(0.76, 4.9, 7.3, 1.3, 1.4, paint);
}

void add_post(std::vector<UprightBox>& boxes, double x, double y) {
  constexpr double kBand = 0.25;
  for (int band = 0; band < 4; ++band) {
    boxes.push_back({{x - 0.06, y - 0.06, band * kBand},
                     {x + 0.06, y + 0.06, (band + 1) * kBand},
                     band % 2 == 0 ? cv::Vec3d(214, 214, 210) : cv::Vec3d(214, 96, 30)});
  }
}

/// The corners of the face across `axis` that is turned to the eye, in order; none if the eye is between the
/// two.
std::vector<cv::Vec3d> face_towards(const UprightBox& box, int axis, const cv::Vec3d& eye) {
  if (eye[axis] >= box.low[axis] && eye[axis] <= box.high[axis]) return {};
  std::vector<cv::Vec3d> corners(4, box.low);
  for (int corner = 0; corner < 4; ++corner) {
    corners[corner][axis] = std::clamp(eye[axis], box.low[axis], box.high[axis]);
    const int one = (axis + 1) % 3;
    const int other = (axis + 2) % 3;
    if (corner == 1 || corner == 2) corners[corner][one] = box.high[one];
    if (corner >= 2) corners[corner][other] = box.high[other];
  }
  return corners;
}

}  // namespace

std::vector<UprightBox> virtual_things(double phase) {
  constexpr int kPeriodsEachWay = 4;
  std::vector<UprightBox> boxes;
  for (int period = -kPeriodsEachWay; period <= kPeriodsEachWay; ++period) {
    const double start = (period - phase) * kVirtualPeriod;
    for (const double side : {-1, 1}) {
      add_car(boxes, start + 3.9, side, side > 0 ? cv::Vec3d(186, 52, 46) : cv::Vec3d(205, 190, 150));
      add_post(boxes, start + 1.3, side * 5.6);
    }
  }
  return boxes;
}

void draw_virtual_things(double phase, const cv::Vec3d& eye,
                         const std::function<cv::Point2d(const cv::Vec3d& ray)>& pixel_of, cv::Mat& rgb) {
  constexpr int kPointsOnEdge = 12;
  constexpr int kFractionBits = 4;
  std::vector<UprightBox> boxes = virtual_things(phase);
  // Each thing has a stretch of the road to itself, and its boxes lie on one another, so this is far to near.
  const auto distance = [&](const UprightBox& box) {
    const cv::Vec3d middle = (box.low + box.high) / 2;
    return std::pair(std::round(100 * std::abs(middle[0] - eye[0])),
                     std::max(box.low[2] - eye[2], eye[2] - box.high[2]));
  };
  std::stable_sort(boxes.begin(), boxes.end(),
                   [&](const auto& a, const auto& b) { return distance(a) > distance(b); });
  for (const UprightBox& box : boxes) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<cv::Vec3d> corners = face_towards(box, axis, eye);
      std::vector<cv::Point> outline;
      for (int point = 0; point < kPointsOnEdge * std::ssize(corners); ++point) {
        const cv::Vec3d& from = corners[point / kPointsOnEdge];
        const cv::Vec3d& to = corners[(point / kPointsOnEdge + 1) % corners.size()];
        outline.emplace_back(pixel_of(from + (to - from) * (point % kPointsOnEdge) / kPointsOnEdge - eye) *
                             (1 << kFractionBits));
      }
      const cv::Vec3d color = box.shaded(axis);
      if (!outline.empty())
        cv::fillPoly(rgb, outline, cv::Scalar(color[0], color[1], color[2]), cv::LINE_AA, kFractionBits);
    }
  }
}

}  // namespace camlane::stages
