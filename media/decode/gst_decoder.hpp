#pragma once

#include "media/decode/decoder.hpp"

namespace camlane::media {

/// GStreamer's elements, in launch syntax, in a pipeline of their own. A stuck one is given up once the
/// deadline has started.
std::unique_ptr<Decoder> make_gst_decoder(const std::string& chain, std::shared_ptr<const CodedFormat> format,
                                          bool live, FrameListener listener, const StopDeadline& deadline);

}  // namespace camlane::media
