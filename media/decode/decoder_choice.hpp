#pragma once

#include "media/decode/decode_request.hpp"
#include "media/gst/element_choice.hpp"

namespace camlane::media {

struct DecoderChoice {
  Chain chain;
  std::string hardware_refusal;
};

bool wants_hardware(const DecodeRequest& request);

bool has_software_decoder(const GstCaps* caps);

/// Throws, with the package to install, if nothing that the request allows can decode these caps.
DecoderChoice choose_decoder(const GstCaps* caps, const DecodeRequest& request);

/// The parser that makes a stream fit any decoder or muxer; empty if it needs none.
std::string parser_for(const GstCaps* caps);

/// Loads the plugins that a live camera will need, which for nvcodec takes seconds.
void load_decoder_plugins(const DecodeRequest& request);

}  // namespace camlane::media
