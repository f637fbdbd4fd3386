#include "media/libav/frame_converter.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include "media/decode/decoded.hpp"

namespace camlane::media {
namespace {

std::optional<PixelFormat> readable_format_of(const AVFrame& frame) {
  // Such a picture is stored bottom up.
  if (frame.linesize[0] < 0) return {};
  switch (frame.format) {
    case AV_PIX_FMT_YUV420P:
    case AV_PIX_FMT_YUVJ420P: return PixelFormat::i420;
    case AV_PIX_FMT_YUV422P:
    case AV_PIX_FMT_YUVJ422P: return PixelFormat::i422;
    case AV_PIX_FMT_YUV444P:
    case AV_PIX_FMT_YUVJ444P: return PixelFormat::i444;
    case AV_PIX_FMT_NV12: return PixelFormat::nv12;
    case AV_PIX_FMT_YUYV422: return PixelFormat::yuy2;
    case AV_PIX_FMT_UYVY422: return PixelFormat::uyvy;
    case AV_PIX_FMT_P010LE: return PixelFormat::p010;
    case AV_PIX_FMT_RGB24: return PixelFormat::rgb;
    case AV_PIX_FMT_BGR24: return PixelFormat::bgr;
    case AV_PIX_FMT_BGR0: return PixelFormat::bgrx;
    case AV_PIX_FMT_RGBA: return PixelFormat::rgba;
    // Our grey has the full range.
    case AV_PIX_FMT_GRAY8:
      return frame.color_range == AVCOL_RANGE_MPEG ? std::nullopt : std::optional(PixelFormat::gray);
    default: return {};
  }
}

/// One with the same range, so that only the layout and the depth change. FFmpeg takes grey as full.
AVPixelFormat nearest_format_to(const AVFrame& frame) {
  const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  if (layout == nullptr) fail("the decoder gave a frame with no format");
  if ((layout->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_ALPHA)) != 0)
    return AV_PIX_FMT_RGBA;
  if (layout->nb_components < 3)
    return frame.color_range == AVCOL_RANGE_MPEG ? AV_PIX_FMT_YUVJ420P : AV_PIX_FMT_GRAY8;
  if (std::string_view(layout->name).starts_with("yuvj")) return AV_PIX_FMT_YUVJ444P;
  if (layout->log2_chroma_w != 1) return AV_PIX_FMT_YUV444P;
  if (layout->log2_chroma_h == 0) return AV_PIX_FMT_YUV422P;
  return layout->comp[0].depth > 8 ? AV_PIX_FMT_P010LE : AV_PIX_FMT_YUV420P;
}

}  // namespace

FrameConverter::~FrameConverter() { sws_freeContext(scaler_); }

AvOwned<AVFrame> FrameConverter::convert(const AVFrame& frame) {
  const AVPixelFormat target = nearest_format_to(frame);
  AvOwned<AVFrame> result = av_own(av_frame_alloc());
  // At an odd width, swscale leaves the last column of P010's chroma unwritten. The one more sample of luma
  // that an even width reads is padding, or the next row's.
  const int width = target == AV_PIX_FMT_P010LE ? frame.width + frame.width % 2 : frame.width;
  result->format = target;
  result->width = width;
  result->height = frame.height;
  check_av(av_frame_get_buffer(result.get(), 0), "make a frame");
  const auto source = static_cast<AVPixelFormat>(frame.format);
  scaler_ = sws_getCachedContext(scaler_, width, frame.height, source, width, frame.height, target,
                                 SWS_BILINEAR | SWS_ACCURATE_RND, nullptr, nullptr, nullptr);
  if (scaler_ == nullptr) fail("FFmpeg cannot convert its {} pixels", av_get_pix_fmt_name(source));
  check_av(sws_scale(scaler_, frame.data, frame.linesize, 0, frame.height, result->data, result->linesize),
           "convert a frame");
  result->width = frame.width;
  return result;
}

Frame FrameConverter::take(AvOwned<AVFrame> frame) {
  require_usable_size({frame->width, frame->height});
  // The kernels read four-byte pixels whole, and raw video lies wherever the file had it.
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(frame->data[0]) % 4 == 0;
  const std::optional<PixelFormat> given = readable_format_of(*frame);
  if (!given || (!is_aligned && !kernels::is_yuv(*given))) frame = convert(*frame);
  ImageView view = {{readable_format_of(*frame).value(), frame->width, frame->height}};
  for (int plane = 0; plane < kernels::plane_count(view.format.pixel); ++plane)
    view.planes[plane] = {frame->data[plane], frame->linesize[plane]};
  return {.view = view, .format = {view.format}, .lease = std::move(frame)};
}

}  // namespace camlane::media
