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

template <class Vui>
Size pixel_shape_in(bool has_vui, const Vui& vui) {
  if (!has_vui || vui.par_n == 0 || vui.par_d == 0) return {1, 1};
  return {static_cast<int>(vui.par_n), static_cast<int>(vui.par_d)};
}

template <class Vui>
double tick_rate_in(bool has_vui, const Vui& vui) {
  if (!has_vui || !vui.timing_info_present_flag || vui.num_units_in_tick == 0) return 0;
  return static_cast<double>(vui.time_scale) / vui.num_units_in_tick;
}

template <class Sps>
kernels::Rect shown_part_in(bool is_cropped, const Sps& set) {
  if (!is_cropped) return {0, 0, set.width, set.height};
  return {set.crop_rect_x, set.crop_rect_y, set.crop_rect_width, set.crop_rect_height};
}

std::vector<SequenceHeader> h264_headers(const guint8* bytes, std::size_t size) {
  const std::unique_ptr<GstH264NalParser, void (*)(GstH264NalParser*)> parser(gst_h264_nal_parser_new(),
                                                                              gst_h264_nal_parser_free);
  std::vector<SequenceHeader> headers;
  for (GstH264NalUnit unit = {}; gst_h264_parser_identify_nalu(parser.get(), bytes, unit.offset + unit.size,
                                                               size, &unit) == GST_H264_PARSER_OK;) {
    GstH264SPS set = {};
    if (unit.type != GST_H264_NAL_SPS || gst_h264_parse_sps(&unit, &set) != GST_H264_PARSER_OK) continue;
    const bool has_vui = set.vui_parameters_present_flag != 0;
    // A tick is a field.
    headers.push_back({tags_in(has_vui, set.vui_parameters), shown_part_in(set.frame_cropping_flag != 0, set),
                       pixel_shape_in(has_vui, set.vui_parameters),
                       tick_rate_in(has_vui, set.vui_parameters) / 2});
    gst_h264_sps_clear(&set);
  }
  return headers;
}

std::vector<SequenceHeader> h265_headers(const guint8* bytes, std::size_t size) {
  const std::unique_ptr<GstH265Parser, void (*)(GstH265Parser*)> parser(gst_h265_parser_new(),
                                                                        gst_h265_parser_free);
  std::vector<SequenceHeader> headers;
  for (GstH265NalUnit unit = {}; gst_h265_parser_identify_nalu(parser.get(), bytes, unit.offset + unit.size,
                                                               size, &unit) == GST_H265_PARSER_OK;) {
    if (unit.type == GST_H265_NAL_VPS && gst_h265_parser_parse_nal(parser.get(), &unit) != GST_H265_PARSER_OK)
      break;
    GstH265SPS set = {};
    if (unit.type != GST_H265_NAL_SPS ||
        gst_h265_parse_sps(parser.get(), &unit, &set, TRUE) != GST_H265_PARSER_OK)
      continue;
    const bool has_vui = set.vui_parameters_present_flag != 0;
    headers.push_back({tags_in(has_vui, set.vui_params), shown_part_in(set.conformance_window_flag != 0, set),
                       pixel_shape_in(has_vui, set.vui_params), tick_rate_in(has_vui, set.vui_params)});
  }
  return headers;
}

}  // namespace

std::vector<SequenceHeader> read_sequence_headers(std::string sets, VideoCodec codec) {
  start_gstreamer();
  // A unit ends where the next begins.
  sets.append(kStartCode).append("\1\1");
  const auto* bytes = reinterpret_cast<const guint8*>(sets.data());
  return codec == VideoCodec::h265 ? h265_headers(bytes, sets.size()) : h264_headers(bytes, sets.size());
}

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
  const std::vector<SequenceHeader> headers = read_sequence_headers(std::move(sets), codec);
  return headers.empty() ? ColorTags() : headers.front().color;
}

std::vector<kernels::Rect> read_shown_parts(std::string sets, VideoCodec codec) {
  std::vector<kernels::Rect> parts;
  for (const SequenceHeader& header : read_sequence_headers(std::move(sets), codec))
    parts.push_back(header.shown);
  return parts;
}

}  // namespace camlane::media
