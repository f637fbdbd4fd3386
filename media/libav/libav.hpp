#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>
}

#include "media/common.hpp"

// FFmpeg's objects with owners, and its calls with their results checked.
namespace camlane::media {

struct AvRelease {
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
  void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
  void operator()(AVBSFContext* filter) const { av_bsf_free(&filter); }
  void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
  void operator()(AVIOContext* input) const {
    av_freep(&input->buffer);
    avio_context_free(&input);
  }
};

template <class T>
using AvOwned = std::unique_ptr<T, AvRelease>;

/// For what FFmpeg has just allocated.
template <class T>
AvOwned<T> av_own(T* pointer) {
  if (pointer == nullptr) fail("out of memory in FFmpeg");
  return AvOwned<T>(pointer);
}

std::string av_error_text(int code);
/// Throws if the result is an error. `action` completes "FFmpeg cannot".
void check_av(int result, const char* action);

/// Times past about 70 years either way are held there, so that sums of a hostile file's cannot overflow.
inline Nanos to_nanos(std::int64_t ticks, AVRational unit) {
  constexpr Nanos kLimit = Nanos{1} << 61;
  return std::clamp<Nanos>(av_rescale_q(ticks, unit, {1, static_cast<int>(kSecond)}), -kLimit, kLimit);
}

inline std::string_view bytes_of(const AVPacket& packet) {
  return {reinterpret_cast<const char*>(packet.data), static_cast<std::size_t>(packet.size)};
}

/// The same packet with other bytes.
AvOwned<AVPacket> with_bytes(const AVPacket& packet, std::string_view bytes);
AvOwned<AVCodecParameters> copy_of(const AVCodecParameters& parameters);
AvOwned<AVCodecContext> make_codec_context(const AVCodecParameters& parameters, const AVCodec* codec);
AvOwned<AVBSFContext> make_bitstream_filter(const char* name, const AVCodecParameters& parameters);

}  // namespace camlane::media
