#pragma once

#include <string_view>

namespace camlane::media {

/// Of several frames, the last of these that any has.
enum class Vp9Shows { nothing, new_frame, existing_frame };

/// For a packet of one frame or a superframe. One that cannot be read is taken to show a new frame.
Vp9Shows what_vp9_shows(std::string_view packet);

}  // namespace camlane::media
