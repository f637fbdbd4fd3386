#include "media/gst/video_format.hpp"

#include <map>

#include "media/decode/decoded.hpp"
#include "media/gst/bayer_frame.hpp"
#include "media/gst/element_choice.hpp"
#include "media/gst/pipe.hpp"
#include "media/gst/stream_tags.hpp"

namespace camlane::media {
namespace {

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

class MappedFrame {
 public:
  MappedFrame(GstVideoInfo& info, GstBuffer* buffer) {
    if (gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ) == FALSE)
      fail("GStreamer cannot map a decoded frame");
  }
  ~MappedFrame() { gst_video_frame_unmap(&frame); }
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;

  GstVideoFrame frame = {};
};

ColorTags tags_of(const GstVideoColorimetry& colorimetry) {
  return {matrix_of(colorimetry.matrix), colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255};
}

FrameFormat format_of(const GstVideoInfo& info) {
  const auto found = std::find_if(kFormats.begin(), kFormats.end(), [&](const auto& pair) {
    return pair.first == GST_VIDEO_INFO_FORMAT(&info);
  });
  if (found == kFormats.end())
    fail("the decoder gives {}, which camlane cannot read", GST_VIDEO_INFO_NAME(&info));
  require_usable_size({info.width, info.height});
  const CodedFormat tags = {.color = tags_of(info.colorimetry),
                            .pixel_shape = info.par_n > 0 ? Size{info.par_n, info.par_d} : Size{1, 1}};
  return tags.applied_to({found->second, info.width, info.height});
}

std::string readable_caps() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const auto& [theirs, ours] : kFormats) names.emplace_back(gst_video_format_to_string(theirs));
  return "video/x-raw,format={" + join(names, ",") + "}; " + bayer_caps();
}

}  // namespace

FrameFormat raw_format_of(const GstCaps* caps) {
  GstVideoInfo info;
  if (caps == nullptr || gst_video_info_from_caps(&info, caps) == FALSE) fail("a frame has no format");
  return format_of(info);
}

Frame map_frame(GstSample* sample) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  const GstCaps* caps = gst_sample_get_caps(sample);
  if (buffer != nullptr && caps != nullptr && media_type_of(caps) == kBayerType)
    return map_bayer_frame(buffer, caps);
  GstVideoInfo info;
  if (buffer == nullptr || gst_video_info_from_caps(&info, caps) == FALSE)
    fail("the decoder gave a frame with no format");
  const FrameFormat format = format_of(info);
  auto mapped = std::make_shared<MappedFrame>(info, buffer);
  const ImageView view = view_of(mapped->frame, format.image, Memory::host);
  return {.view = view, .format = format, .lease = std::move(mapped)};
}

Owned<GstElement> make_frame_sink(FrameHandler handler) {
  Owned<GstElement> sink = make_callback_sink([handler = std::move(handler)](Owned<GstSample> sample) {
    Frame frame = map_frame(sample.get());
    return handler(std::move(frame), std::move(sample));
  });
  set_if_present(sink.get(), "caps", readable_caps());
  add_probe(pad_of(sink.get(), "sink").get(), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
            [](GstPad*, GstPadProbeInfo* info) {
              if (GST_QUERY_TYPE(info->data) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
              // Taking any stride spares the decoder a copy.
              gst_query_add_allocation_meta(GST_QUERY(info->data), GST_VIDEO_META_API_TYPE, nullptr);
              return GST_PAD_PROBE_HANDLED;
            });
  return sink;
}

std::string media_type_of(const GstCaps* caps) {
  return gst_caps_get_size(caps) > 0 ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
}

std::string parser_for(const GstCaps* caps) {
  const std::string type = media_type_of(caps);
  // Parameter sets at every key frame let a recording's segment start at any of them.
  if (type == "video/x-h264") return "h264parse config-interval=-1";
  if (type == "video/x-h265") return "h265parse config-interval=-1";
  const bool has_size = gst_structure_has_field(gst_caps_get_structure(caps, 0), "width") == TRUE;
  return type == "image/jpeg" && !has_size ? "jpegparse" : "";
}

CodedFormat coded_format_of(const GstCaps* caps) {
  static const std::map<std::string, VideoCodec> kCodecs = {{"video/x-h264", VideoCodec::h264},
                                                            {"video/x-h265", VideoCodec::h265},
                                                            {"video/x-vp9", VideoCodec::vp9},
                                                            {"video/x-av1", VideoCodec::av1},
                                                            {"image/jpeg", VideoCodec::jpeg}};
  CodedFormat format;
  if (const auto found = kCodecs.find(media_type_of(caps)); found != kCodecs.end())
    format.codec = found->second;
  const GstStructure* stream = gst_caps_get_structure(caps, 0);
  if (Size size; gst_structure_get_int(stream, "width", &size.width) == TRUE &&
                 gst_structure_get_int(stream, "height", &size.height) == TRUE)
    format.size = size;
  if (Size shape;
      gst_structure_get_fraction(stream, "pixel-aspect-ratio", &shape.width, &shape.height) == TRUE &&
      shape.width > 0)
    format.pixel_shape = shape;
  const gchar* text = gst_structure_get_string(stream, "colorimetry");
  if (GstVideoColorimetry tags = {};
      text != nullptr && gst_video_colorimetry_from_string(&tags, text) == TRUE)
    format.color = tags_of(tags);
  return format;
}

kernels::Orientation orientation_of(const std::string& tag) {
  static const std::map<std::string, kernels::Orientation> kTags = {
      {"rotate-90", {true, true, false}},       {"rotate-180", {false, true, true}},
      {"rotate-270", {true, false, true}},      {"flip-rotate-0", {false, true, false}},
      {"flip-rotate-90", {true, false, false}}, {"flip-rotate-180", {false, false, true}},
      {"flip-rotate-270", {true, true, true}}};
  return kTags.contains(tag) ? kTags.at(tag) : kernels::Orientation();
}

std::string colorimetry_of(kernels::Color color) {
  GstVideoColorimetry tags = {};
  if (gst_video_colorimetry_from_string(&tags, std::string(kernels::name_of(color.matrix)).c_str()) == FALSE)
    fail("GStreamer does not know {}", kernels::name_of(color.matrix));
  if (color.range == Range::full) tags.range = GST_VIDEO_COLOR_RANGE_0_255;
  return take_text(gst_video_colorimetry_to_string(&tags));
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
  if (kernels::is_yuv(image.pixel))
    text += ",chroma-site=jpeg,colorimetry=(string)" + colorimetry_of(image.color);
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
