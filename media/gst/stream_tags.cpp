#include "media/gst/stream_tags.hpp"

#ifndef GST_USE_UNSTABLE_API
#define GST_USE_UNSTABLE_API
#endif
#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>
#include <gst/video/video.h>

namespace camlane::media {

namespace {

const std::string kStartCode("\0\0\1", 3);

std::string head_of(GstBuffer* buffer) {
  // Parameter sets come before the picture's data.
  std::string bytes(std::min<std::size_t>(gst_buffer_get_size(buffer), 4096), '\0');
  bytes.resize(gst_buffer_extract(buffer, 0, bytes.data(), bytes.size()));
  return bytes;
}

/// Turns an avcC or hvcC record's parameter sets into a byte stream.
std::string sets_in_record(const std::string& record, bool h265) {
  std::size_t at = h265 ? 22 : 5;
  const auto next = [&](int bytes) {
    std::size_t value = 0;
    for (; bytes > 0; --bytes, ++at)
      value = value << 8 | (at < record.size() ? static_cast<std::uint8_t>(record[at]) : 0);
    return value;
  };
  std::string stream;
  for (std::size_t lists = h265 ? next(1) : 1; lists > 0; --lists) {
    for (std::size_t sets = h265 ? next(3) & 0xFFFF : next(1) & 0x1F; sets > 0; --sets) {
      const std::size_t length = next(2);
      if (at + length > record.size()) return stream;
      stream += kStartCode + record.substr(std::exchange(at, at + length), length);
    }
  }
  return stream;
}

template <class Vui>
ColorTags tags_in(bool has_vui, const Vui& vui) {
  if (!has_vui || !vui.video_signal_type_present_flag) return {};
  const GstVideoColorMatrix matrix = gst_video_color_matrix_from_iso(vui.matrix_coefficients);
  return {vui.colour_description_present_flag ? matrix_of(matrix) : std::nullopt,
          vui.video_full_range_flag != 0};
}

std::optional<ColorTags> h264_tags(const guint8* bytes, std::size_t size) {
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

std::optional<ColorTags> h265_tags(const guint8* bytes, std::size_t size) {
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

std::optional<ColorTags> read_color_tags(const GstCaps* caps, GstBuffer* key_frame) {
  const GstStructure* stream = gst_caps_get_structure(caps, 0);
  const bool h265 = gst_structure_has_name(stream, "video/x-h265") == TRUE;
  if (!h265 && gst_structure_has_name(stream, "video/x-h264") == FALSE) return {};
  const GValue* record = gst_structure_get_value(stream, "codec_data");
  std::string sets = record != nullptr && GST_VALUE_HOLDS_BUFFER(record)
                         ? sets_in_record(head_of(gst_value_get_buffer(record)), h265)
                         : head_of(key_frame);
  // A unit ends where the next begins.
  sets += kStartCode + "\1\1";
  const auto* bytes = reinterpret_cast<const guint8*>(sets.data());
  return h265 ? h265_tags(bytes, sets.size()) : h264_tags(bytes, sets.size());
}

}  // namespace camlane::media
