#pragma once

#include "media/decode/decode_request.hpp"
#include "media/decode/decoder.hpp"

namespace camlane::media {

struct DecoderChoice {
  DecoderName name;
  /// What `FailedDecoders` knows it by.
  std::string id;
  std::function<std::unique_ptr<Decoder>(FrameListener, const StopDeadline&)> make;
};

/// The best that the request allows and that has not failed. Refuses if there is none, with the package to
/// install.
DecoderChoice choose_decoder(const Packet& first, const DecodeRequest& request);

/// Remembers a hardware decoder's failure, and says so once. Throws if the request allows no other.
void give_up_on(const std::string& id, const std::string& reason, const DecodeRequest& request);

bool has_hardware_decoder(VideoCodec codec, int gpu);
/// Among GStreamer's.
bool has_software_decoder(const GstCaps* caps);

/// Loads what a live camera will need, which can take seconds.
void load_decoders(const DecodeRequest& request);

}  // namespace camlane::media
