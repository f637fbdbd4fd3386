#include "media/libav/libav.hpp"

namespace camlane::media {
std::string av_error_text(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text = {};
  return av_make_error_string(text.data(), text.size(), code);
}

void check_av(int result, const char* action) {
  if (result < 0) fail("FFmpeg cannot {}: {}", action, av_error_text(result));
}

AvOwned<AVPacket> with_bytes(const AVPacket& packet, std::string_view bytes) {
  AvOwned<AVPacket> result = av_own(av_packet_alloc());
  check_av(av_new_packet(result.get(), static_cast<int>(bytes.size())), "make a packet");
  check_av(av_packet_copy_props(result.get(), &packet), "copy a packet");
  bytes.copy(reinterpret_cast<char*>(result->data), bytes.size());
  return result;
}

AvOwned<AVCodecParameters> copy_of(const AVCodecParameters& parameters) {
  AvOwned<AVCodecParameters> copy = av_own(avcodec_parameters_alloc());
  check_av(avcodec_parameters_copy(copy.get(), &parameters), "copy a track's parameters");
  return copy;
}

AvOwned<AVCodecContext> make_codec_context(const AVCodecParameters& parameters, const AVCodec* codec) {
  AvOwned<AVCodecContext> context = av_own(avcodec_alloc_context3(codec));
  check_av(avcodec_parameters_to_context(context.get(), &parameters), "read a track's parameters");
  return context;
}

AvOwned<AVBSFContext> make_bitstream_filter(const char* name, const AVCodecParameters& parameters) {
  const AVBitStreamFilter* kind = av_bsf_get_by_name(name);
  if (kind == nullptr) fail("this FFmpeg lacks its {} filter", name);
  AVBSFContext* made = nullptr;
  check_av(av_bsf_alloc(kind, &made), "make a bitstream filter");
  AvOwned<AVBSFContext> filter(made);
  check_av(avcodec_parameters_copy(filter->par_in, &parameters), "copy a track's parameters");
  check_av(av_bsf_init(filter.get()), "read the track's header");
  return filter;
}

}  // namespace camlane::media
