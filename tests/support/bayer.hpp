#pragma once

#include <opencv2/imgproc.hpp>

#include "kernels/image.hpp"

namespace camlane::tests {

struct BayerCase {
  kernels::PixelFormat pixel;
  /// As GStreamer and V4L2 have it.
  const char* name;
  /// OpenCV names a pattern by the second row's second and third samples.
  cv::ColorConversionCodes to_bgr;
};

inline constexpr std::array<BayerCase, 4> kBayerCases = {
    {{kernels::PixelFormat::bayer_rggb, "rggb", cv::COLOR_BayerBG2BGR},
     {kernels::PixelFormat::bayer_bggr, "bggr", cv::COLOR_BayerRG2BGR},
     {kernels::PixelFormat::bayer_grbg, "grbg", cv::COLOR_BayerGB2BGR},
     {kernels::PixelFormat::bayer_gbrg, "gbrg", cv::COLOR_BayerGR2BGR}}};

/// How far a BGR picture is from OpenCV's demosaicing, away from the border.
inline double distance_from_opencv(const cv::Mat& bgr, const cv::Mat& samples, const BayerCase& pattern) {
  cv::Mat expected;
  cv::cvtColor(samples, expected, pattern.to_bgr);
  const cv::Rect inside(1, 1, samples.cols - 2, samples.rows - 2);
  return cv::norm(bgr(inside), expected(inside), cv::NORM_INF);
}

}  // namespace camlane::tests
