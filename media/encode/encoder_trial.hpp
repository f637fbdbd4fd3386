#pragma once

#include "media/gst/element_choice.hpp"

namespace camlane::media {

inline constexpr FrameFormat kTrialFormat = {{PixelFormat::nv12, 640, 480}};

/// Why the chain cannot encode this format. Empty if it gives a key frame that decodes, alone, to the
/// picture.
std::string try_encoder(const Chain& chain, const FrameFormat& format);

}  // namespace camlane::media
