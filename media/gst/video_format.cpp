#include "media/gst/video_format.hpp"

#include <map>

#include "media/gst/element_choice.hpp"

namespace camlane::media {
namespace {

using kernels::Matrix;
using kernels::Range;

/// In the order that a source which can give any of them should pick.
constexpr std::array<std::pair<GstVideoFormat, PixelFormat>, 12> kFormats = {{
    {GST_VIDEO_FORMAT_I420, PixelFormat::i420},
    {GST_VIDEO_FORMAT_NV12, PixelFormat::nv12},
    {GST_VIDEO_FORMAT_YUY2, PixelFormat::yuy2},
    {GST_VIDEO_FORMAT_UYVY, PixelFormat::uyvy},
    {GST_VIDEO_FORMAT_Y42B, PixelFormat::i422},
    {GST_VIDEO_FORMAT_Y444, PixelFormat::i444},
    {GST_VIDEO_FORMAT_P010_10LE, PixelFormat::p010},
    {GST_VIDEO_FORMAT_RGB, PixelFormat::rgb},
    {GST_VIDEO_FORMAT_BGR, PixelFormat::bgr},
    {GST_VIDEO_FORMAT_BGRx, PixelFormat::bgrx},
    {GST_VIDEO_FORMAT_RGBA, PixelFormat::rgba},
    {GST_VIDEO_FORMAT_GRAY8, PixelFormat::gray},
}};

kernels::Color color_of(const GstVideoInfo& decoded, const GstCaps* coded,
                        const std::optional<ColorTags>& in_stream) {
  GstVideoColorimetry tags = {};
  if (coded != nullptr) {
    const GstStructure* stream = gst_caps_get_structure(coded, 0);
    if (gst_structure_has_name(stream, "image/jpeg") == TRUE) return {Matrix::bt601, Range::full};
    const gchar* text = gst_structure_get_string(stream, "colorimetry");
    if (text != nullptr && gst_video_colorimetry_from_string(&tags, text) == FALSE) tags = {};
  }
  // The decoder comes last, since decoders differ in what they pass on and in what they guess.
  std::optional<Matrix> matrix = in_stream && in_stream->matrix ? in_stream->matrix : matrix_of(tags.matrix);
  if (!matrix && !in_stream) matrix = matrix_of(decoded.colorimetry.matrix);
  const bool full =
      tags.range == GST_VIDEO_COLOR_RANGE_0_255 ||
      (in_stream ? in_stream->full_range : decoded.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255);
  return {matrix.value_or(kernels::default_color(decoded.height).matrix),
          full ? Range::full : Range::limited};
}

}  // namespace

std::string readable_caps() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const auto& [theirs, ours] : kFormats) names.emplace_back(gst_video_format_to_string(theirs));
  return "video/x-raw,format={" + join(names, ",") + "}";
}

FrameFormat format_of(const GstVideoInfo& decoded, const GstCaps* coded,
                      const std::optional<ColorTags>& in_stream) {
  const auto found = std::find_if(kFormats.begin(), kFormats.end(), [&](const auto& pair) {
    return pair.first == GST_VIDEO_INFO_FORMAT(&decoded);
  });
  if (found == kFormats.end())
    fail("the decoder gives {}, which camlane cannot read", GST_VIDEO_INFO_NAME(&decoded));
  if (std::max(decoded.width, decoded.height) > kernels::kMaxImageSide) {
    fail("the picture is {}x{}, and the limit is {} on a side", decoded.width, decoded.height,
         kernels::kMaxImageSide);
  }
  const kernels::Color color =
      kernels::is_yuv(found->second) ? color_of(decoded, coded, in_stream) : kernels::Color();
  return {{found->second, decoded.width, decoded.height, color},
          {},
          decoded.par_n > 0 ? Size{decoded.par_n, decoded.par_d} : Size{1, 1}};
}

kernels::Orientation orientation_of(const std::string& tag) {
  static const std::map<std::string, kernels::Orientation> kTags = {
      {"rotate-90", {true, true, false}},       {"rotate-180", {false, true, true}},
      {"rotate-270", {true, false, true}},      {"flip-rotate-0", {false, true, false}},
      {"flip-rotate-90", {true, false, false}}, {"flip-rotate-180", {false, false, true}},
      {"flip-rotate-270", {true, true, true}}};
  return kTags.contains(tag) ? kTags.at(tag) : kernels::Orientation();
}

Owned<GstCaps> caps_of(const FrameFormat& format, double fps) {
  const ImageFormat& image = format.image;
  const auto found = std::find_if(kFormats.begin(), kFormats.end(),
                                  [&](const auto& pair) { return pair.second == image.pixel; });
  std::string text = fmt::format(
      "video/x-raw,format={},width={},height={},pixel-aspect-ratio={}/"
      "{},framerate={},interlace-mode=progressive",
      gst_video_format_to_string(found->first), image.width, image.height, format.pixel_shape.width,
      format.pixel_shape.height, fraction_of(fps));
  if (kernels::is_yuv(image.pixel)) {
    GstVideoColorimetry tags = {};
    gst_video_colorimetry_from_string(&tags, std::string(kernels::name_of(image.color.matrix)).c_str());
    if (image.color.range == Range::full) tags.range = GST_VIDEO_COLOR_RANGE_0_255;
    text += ",chroma-site=jpeg,colorimetry=(string)" + take_text(gst_video_colorimetry_to_string(&tags));
  }
  Owned<GstCaps> caps(gst_caps_from_string(text.c_str()));
  if (!caps) fail("GStreamer does not take {}", text);
  return caps;
}

ImageView view_of(const GstVideoFrame& frame, const ImageFormat& format, Memory memory) {
  ImageView view{format, {}, memory};
  for (int plane = 0; plane < kernels::plane_count(format.pixel); ++plane) {
    view.planes[plane] = {static_cast<std::uint8_t*>(frame.data[plane]),
                          GST_VIDEO_FRAME_PLANE_STRIDE(&frame, plane)};
  }
  return view;
}

}  // namespace camlane::media
