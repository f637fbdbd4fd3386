#include "stages/rig/vehicle_picture.hpp"

#include <opencv2/imgproc.hpp>

namespace camlane::stages {
namespace {

const cv::Scalar kShadow(30, 32, 36, 255);

/// A rounded box, in shares of the footprint, whose half width runs from `front` to `back`.
void draw_panel(cv::Mat& canvas, double top, double bottom, double front, double back, double squareness,
                const cv::Scalar& color) {
  std::vector<cv::Point> outline;
  for (int degree = 0; degree < 360; ++degree) {
    const auto squared_off = [&](double value) {
      return std::copysign(std::pow(std::abs(value), 2 / squareness), value);
    };
    const double along = (1 + squared_off(std::sin(degree * CV_PI / 180))) / 2;
    const double across = squared_off(std::cos(degree * CV_PI / 180)) * (front + along * (back - front));
    outline.emplace_back(cvRound((0.5 + across) * canvas.cols),
                         cvRound((top + along * (bottom - top)) * canvas.rows));
  }
  cv::fillPoly(canvas, outline, color, cv::LINE_AA);
}

cv::Mat plain_vehicle() {
  cv::Mat canvas(1600, 640, CV_8UC4, kShadow);
  const cv::Scalar glass(44, 56, 72, 255);
  draw_panel(canvas, 0.008, 0.992, 0.48, 0.48, 7, {168, 175, 184, 255});
  draw_panel(canvas, 0.018, 0.982, 0.445, 0.445, 6, {214, 219, 226, 255});
  draw_panel(canvas, 0.26, 0.89, 0.41, 0.37, 7, glass);
  draw_panel(canvas, 0.40, 0.79, 0.325, 0.31, 12, {232, 236, 241, 255});
  return canvas;
}

cv::Mat over_shadow(const cv::Mat& picture) {
  cv::Mat_<cv::Vec4b> opaque = picture.clone();
  for (cv::Vec4b& pixel : opaque) {
    for (int c = 0; c < 3; ++c)
      pixel[c] = cv::saturate_cast<std::uint8_t>(kShadow[c] + (pixel[c] - kShadow[c]) * pixel[3] / 255);
    pixel[3] = 255;
  }
  return opaque;
}

}  // namespace

cv::Mat draw_vehicle(const Vehicle& vehicle, cv::Size size) {
  cv::Mat scaled;
  cv::resize(vehicle.picture.empty() ? plain_vehicle() : over_shadow(vehicle.picture), scaled, size, 0, 0,
             cv::INTER_AREA);
  return scaled;
}

}  // namespace camlane::stages
