#pragma once

#include <opencv2/core.hpp>

#include "kernels/image.hpp"

namespace camlane::media {

/// The same pixels, for a host picture of one plane.
inline cv::Mat as_mat(const kernels::ImageView& view) {
  const int channels = kernels::plane_extent(view.format, 0).width / view.width();
  return {view.height(), view.width(), CV_8UC(channels), view.plane().data,
          static_cast<std::size_t>(view.plane().pitch)};
}

inline kernels::ImageView as_view(const cv::Mat& mat, kernels::PixelFormat pixel) {
  return {{pixel, mat.cols, mat.rows}, {{{mat.data, static_cast<int>(mat.step)}}}};
}

}  // namespace camlane::media
