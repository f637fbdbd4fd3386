#pragma once

#include "media/decode/decode_request.hpp"
#include "media/decode/decoder.hpp"

namespace camlane::media {

class IdleSessions;

/// Whether the driver's library for it is here.
bool has_nvdec();

/// For a `DecodeBudget`.
std::shared_ptr<IdleSessions> make_idle_sessions();

/// One session of NVDEC, in the primary context of the request's GPU. It throws at the first packet that the
/// GPU cannot decode.
std::unique_ptr<Decoder> make_nvdec_decoder(VideoCodec codec, const DecodeRequest& request,
                                            FrameListener listener);

}  // namespace camlane::media
