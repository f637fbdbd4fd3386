#pragma once

#include <istream>

#include "media/common.hpp"

namespace camlane::media {

/// The time of the last frame that is whole in a Matroska file of one track, which may be torn or still being
/// written. It reads only the file's head and its last cluster, where libavformat would read it all. None if
/// there is no such frame.
std::optional<Nanos> last_frame_time_in_matroska(std::istream& file);

}  // namespace camlane::media
