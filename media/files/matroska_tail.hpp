#pragma once

#include <istream>

#include "media/common.hpp"

namespace camlane::media {

/// The time of the last frame that is whole in a Matroska file of one track, which may be torn or still being
/// written. It reads only the file's head and its last cluster, where libavformat would read it all. None if
/// there is no such frame.
std::optional<Nanos> last_frame_time_in_matroska(std::istream& file);

/// Reads all of a Matroska file, and says what is wrong with it other than a torn end. Nothing if it is gone.
std::string find_damage_before_the_tail(const fs::path& path);

}  // namespace camlane::media
