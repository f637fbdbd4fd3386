#pragma once

#include "media/decode/decoder.hpp"

namespace camlane::media {

std::string codec_name_of(const AVCodecParameters& parameters);
/// Empty if this FFmpeg has none for it.
std::string libav_decoder_name(const AVCodecParameters& parameters);

/// FFmpeg's own software decoder, for a file's packets.
std::unique_ptr<Decoder> make_libav_decoder(std::shared_ptr<const AVCodecParameters> parameters, bool live,
                                            FrameListener listener);

}  // namespace camlane::media
