#include "media/pictures/host_picture.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/convert/convert.hpp"
#include "kernels/copy/copy.hpp"
#include "media/pictures/opencv.hpp"

namespace camlane::media {

void HostConverter::operator()(const ImageView& from, const ImageView& to) {
  const Executor here = Executor::cpu();
  if (from.format == to.format) {
    kernels::copy(from, to, here);
    return;
  }
  if (to.format.pixel == PixelFormat::rgba) {
    kernels::to_rgba(from, to, here);
    return;
  }
  kernels::to_rgba(from, rgba_.reset({PixelFormat::rgba, from.width(), from.height()}), here);
  if (to.format.pixel == PixelFormat::rgb) {
    cv::cvtColor(as_mat(rgba_.view()), as_mat(to), cv::COLOR_RGBA2RGB);
    return;
  }
  if (to.width() % 2 == 0 && to.height() % 2 == 0) {
    kernels::to_yuv420(rgba_.view(), to, here);
    return;
  }
  ImageView padded =
      even_.reset({to.format.pixel, (to.width() + 1) & ~1, (to.height() + 1) & ~1, to.format.color});
  kernels::to_yuv420(rgba_.view(), padded, here);
  padded.format = to.format;
  kernels::copy(padded, to, here);
}

}  // namespace camlane::media
