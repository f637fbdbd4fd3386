#include "media/files/track_format.hpp"

#include "media/gst/element_choice.hpp"
#include "media/gst/stream_tags.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::media {
namespace {

struct KnownCodec {
  AVCodecID id;
  VideoCodec codec;
  const char* caps;
};

constexpr std::array<KnownCodec, 9> kKnownCodecs = {{
    {AV_CODEC_ID_H264, VideoCodec::h264, "video/x-h264,stream-format=byte-stream,alignment=au"},
    {AV_CODEC_ID_HEVC, VideoCodec::h265, "video/x-h265,stream-format=byte-stream,alignment=au"},
    {AV_CODEC_ID_VP9, VideoCodec::vp9, "video/x-vp9"},
    {AV_CODEC_ID_AV1, VideoCodec::av1, "video/x-av1,stream-format=obu-stream,alignment=tu"},
    {AV_CODEC_ID_MJPEG, VideoCodec::jpeg, "image/jpeg,parsed=true"},
    {AV_CODEC_ID_VP8, VideoCodec::other, "video/x-vp8"},
    {AV_CODEC_ID_MPEG1VIDEO, VideoCodec::other, "video/mpeg,mpegversion=1,systemstream=false"},
    {AV_CODEC_ID_MPEG2VIDEO, VideoCodec::other, "video/mpeg,mpegversion=2,systemstream=false"},
    {AV_CODEC_ID_MPEG4, VideoCodec::other, "video/mpeg,mpegversion=4,systemstream=false"},
}};

const KnownCodec* find_codec(AVCodecID id) {
  const auto found = std::find_if(kKnownCodecs.begin(), kKnownCodecs.end(),
                                  [&](const KnownCodec& known) { return known.id == id; });
  return found != kKnownCodecs.end() ? &*found : nullptr;
}

const std::int32_t* display_matrix_of(const AVStream& track) {
#if LIBAVCODEC_VERSION_MAJOR >= 61
  const std::span side_data(track.codecpar->coded_side_data, track.codecpar->nb_coded_side_data);
#else
  const std::span side_data(track.side_data, track.nb_side_data);
#endif
  for (const AVPacketSideData& entry : side_data) {
    if (entry.type == AV_PKT_DATA_DISPLAYMATRIX &&
        std::cmp_greater_equal(entry.size, 9 * sizeof(std::int32_t)))
      return reinterpret_cast<const std::int32_t*>(entry.data);
  }
  return nullptr;
}

/// The matrix takes (x, y) to (a x + c y, b x + d y). An angle between goes to the nearest quarter turn.
kernels::Orientation orientation_of_track(const AVStream& track) {
  const std::int32_t* matrix = display_matrix_of(track);
  if (matrix == nullptr) return {};
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  if (std::abs(a) >= std::abs(b)) return {false, a < 0, d < 0};
  return {true, c < 0, b < 0};
}

}  // namespace

CodedFormat format_of_track(const AVStream& track) {
  start_gstreamer();
  const AVCodecParameters& parameters = *track.codecpar;
  const KnownCodec* known = find_codec(parameters.codec_id);
  CodedFormat format = {.codec = known != nullptr ? known->codec : VideoCodec::other,
                        .size = {parameters.width, parameters.height},
                        // FFmpeg numbers the matrices as the standards do.
                        .color = {matrix_of(gst_video_color_matrix_from_iso(parameters.color_space)),
                                  parameters.color_range == AVCOL_RANGE_JPEG},
                        .orientation = orientation_of_track(track)};
  for (const AVRational shape : {parameters.sample_aspect_ratio, track.sample_aspect_ratio}) {
    if (shape.num > 0 && shape.den > 0) format.pixel_shape = {shape.num, shape.den};
  }
  return format;
}

bool can_be_recorded(const CodedFormat& format) { return find_codec(format.parameters->codec_id) != nullptr; }

Owned<GstCaps> caps_of_track(const CodedFormat& format, double fps) {
  const AVCodecParameters& parameters = *format.parameters;
  const KnownCodec* known = find_codec(parameters.codec_id);
  const std::string text =
      fmt::format("{},width={},height={},framerate={},pixel-aspect-ratio={}/{}",
                  known != nullptr ? known->caps : "video/x-unknown", format.size.width, format.size.height,
                  fps > 0 ? fraction_of(fps) : "0/1", format.pixel_shape.width, format.pixel_shape.height);
  Owned<GstCaps> caps(gst_caps_from_string(text.c_str()));
  if (!caps) fail("GStreamer does not take {}", text);
  if (format.color.matrix || format.color.full_range) {
    const kernels::Color color =
        format.applied_to({PixelFormat::nv12, format.size.width, format.size.height}).image.color;
    gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, colorimetry_of(color).c_str(), nullptr);
  }
  const bool has_sets_in_band = has_nal_units(format.codec);
  if (parameters.extradata_size > 0 && !has_sets_in_band) {
    const Owned<GstBuffer> header(gst_buffer_new_memdup(parameters.extradata, parameters.extradata_size));
    gst_caps_set_simple(caps.get(), "codec_data", GST_TYPE_BUFFER, header.get(), nullptr);
  }
  return caps;
}

}  // namespace camlane::media
