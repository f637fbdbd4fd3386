#include "media/gst/stream_tags.hpp"

#ifndef GST_USE_UNSTABLE_API
#define GST_USE_UNSTABLE_API
#endif
#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>
#include <gst/video/video.h>

#include "media/bitstream/nal_units.hpp"
#include "media/gst/library.hpp"

namespace camlane::media {

namespace {

template <class Vui>
ColorTags tags_in(bool has_vui, const Vui& vui) {
  if (!has_vui || !vui.video_signal_type_present_flag) return {};
  const GstVideoColorMatrix matrix = gst_video_color_matrix_from_iso(vui.matrix_coefficients);
  return {vui.colour_description_present_flag ? matrix_of(matrix) : std::nullopt,
          vui.video_full_range_flag != 0};
}

ColorTags h264_tags(const guint8* bytes, std::size_t size) {
  const std::unique_ptr<GstH264NalParser, void (*)(GstH264NalParser*)> parser(gst_h264_nal_parser_new(),
                                                                              gst_h264_nal_parser_free);
  for (GstH264NalUnit unit = {}; gst_h264_parser_identify_nalu(parser.get(), bytes, unit.offset + unit.size,
                                                               size, &unit) == GST_H264_PARSER_OK;) {
    GstH264SPS set = {};
    if (unit.type != GST_H264_NAL_SPS || gst_h264_parse_sps(&unit, &set) != GST_H264_PARSER_OK) continue;
    const ColorTags tags = tags_in(set.vui_parameters_present_flag != 0, set.vui_parameters);
    gst_h264_sps_clear(&set);
    return tags;
  }
  return {};
}

ColorTags h265_tags(const guint8* bytes, std::size_t size) {
  const std::unique_ptr<GstH265Parser, void (*)(GstH265Parser*)> parser(gst_h265_parser_new(),
                                                                        gst_h265_parser_free);
  for (GstH265NalUnit unit = {}; gst_h265_parser_identify_nalu(parser.get(), bytes, unit.offset + unit.size,
                                                               size, &unit) == GST_H265_PARSER_OK;) {
    if (unit.type == GST_H265_NAL_VPS && gst_h265_parser_parse_nal(parser.get(), &unit) != GST_H265_PARSER_OK)
      break;
    GstH265SPS set = {};
    if (unit.type == GST_H265_NAL_SPS &&
        gst_h265_parse_sps(parser.get(), &unit, &set, TRUE) == GST_H265_PARSER_OK)
      return tags_in(set.vui_parameters_present_flag != 0, set.vui_params);
  }
  return {};
}

}  // namespace

std::optional<kernels::Matrix> matrix_of(int gst_color_matrix) {
  switch (gst_color_matrix) {
    case GST_VIDEO_COLOR_MATRIX_FCC:
    case GST_VIDEO_COLOR_MATRIX_BT601: return kernels::Matrix::bt601;
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
    case GST_VIDEO_COLOR_MATRIX_BT709: return kernels::Matrix::bt709;
    case GST_VIDEO_COLOR_MATRIX_BT2020: return kernels::Matrix::bt2020;
    default: return {};
  }
}

ColorTags read_color_tags(std::string sets, VideoCodec codec) {
  start_gstreamer();
  // A unit ends where the next begins.
  sets.append(kStartCode).append("\1\1");
  const auto* bytes = reinterpret_cast<const guint8*>(sets.data());
  return codec == VideoCodec::h265 ? h265_tags(bytes, sets.size()) : h264_tags(bytes, sets.size());
}

}  // namespace camlane::media
