#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// What a file says of one of its video tracks.
struct TrackSummary {
  std::string container;
  std::string codec;
  /// As it is shown.
  Size size;
  double fps = 0;
  /// None if it states none, as a bare stream does.
  std::optional<Nanos> duration;
};

/// It reads little of the file. Refuses one that has no video, by cause.
std::vector<TrackSummary> summarize_tracks(const fs::path& path);

}  // namespace camlane::media
