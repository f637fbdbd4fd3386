#pragma once

#include <string_view>

namespace camlane::media {

/// In order of precedence, lowest first: a superframe counts as the highest among its frames.
enum class Vp9Shows { nothing, new_frame, existing_frame };

/// For a packet of one frame or a superframe. One that cannot be read is taken to show a new frame.
Vp9Shows what_vp9_shows(std::string_view packet);

}  // namespace camlane::media
