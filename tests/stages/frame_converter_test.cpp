#include "media/libav/frame_converter.hpp"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

#include "media/pictures/host_picture.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

media::AvOwned<AVFrame> black_frame(AVPixelFormat format, kernels::Size size) {
  media::AvOwned<AVFrame> frame = media::av_own(av_frame_alloc());
  frame->format = format;
  frame->width = size.width;
  frame->height = size.height;
  media::check_av(av_frame_get_buffer(frame.get(), 0), "make a frame");
  std::array<std::ptrdiff_t, 4> pitches = {};
  std::copy_n(frame->linesize, pitches.size(), pitches.begin());
  media::check_av(
      av_image_fill_black(frame->data, pitches.data(), format, AVCOL_RANGE_MPEG, size.width, size.height),
      "fill a frame");
  return frame;
}

int brightest_in(const kernels::ImageView& view) {
  media::HostPicture rgb;
  media::HostConverter()(view, rgb.reset({kernels::PixelFormat::rgb, view.width(), view.height()}));
  int brightest = 0;
  for (int y = 0; y < view.height(); ++y) {
    const std::uint8_t* row = rgb.view().plane().row(y);
    brightest = std::max<int>(brightest, *std::max_element(row, row + 3 * view.width()));
  }
  return brightest;
}

// Chroma that was left unwritten is not neutral, so it lights up a black picture.
TEST(FrameConverter, WritesEverySampleOfEveryPlanarFormatAtOddSizes) {
  int formats = 0;
  for (const AVPixFmtDescriptor* layout = av_pix_fmt_desc_next(nullptr); layout != nullptr;
       layout = av_pix_fmt_desc_next(layout)) {
    const AVPixelFormat format = av_pix_fmt_desc_get_id(layout);
    if (!std::string_view(layout->name).starts_with("yuv") || sws_isSupportedInput(format) == 0) continue;
    ++formats;
    for (const kernels::Size size : {kernels::Size{35, 21}, {63, 2}, {1, 1}}) {
      const media::Frame frame = media::FrameConverter().take(black_frame(format, size));
      EXPECT_EQ(frame.view.format.size(), size) << layout->name;
      EXPECT_LE(brightest_in(frame.view), 2) << layout->name << " at " << kernels::to_string(size);
    }
  }
  EXPECT_GT(formats, 50);
}

}  // namespace
}  // namespace camlane::tests
