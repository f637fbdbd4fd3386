#include "media/files/track_summary.hpp"

#include <fstream>

#include "media/files/demuxer.hpp"
#include "media/files/matroska_tail.hpp"
#include "media/files/track_format.hpp"

namespace camlane::media {
namespace {

TrackSummary summarize(const Demuxer& demuxer) {
  const FileInfo& info = demuxer.info();
  const CodedFormat format = format_of_track(demuxer.track());
  TrackSummary summary = {
      info.container, avcodec_get_name(demuxer.track().codecpar->codec_id), format.size, info.fps, {}};
  if (format.orientation.transpose) std::swap(summary.size.width, summary.size.height);
  if (info.duration > 0) {
    summary.duration = info.duration;
  } else if (demuxer.input().is_regular()) {
    // Its writer is still at work, or was killed.
    std::ifstream file(demuxer.input().path(), std::ios::binary);
    if (const std::optional<Nanos> last = last_frame_time_in_matroska(file))
      summary.duration = *last + from_seconds(1 / info.fps);
  }
  return summary;
}

}  // namespace

std::vector<TrackSummary> summarize_tracks(const fs::path& path) {
  const Flag never_stops;
  const Demuxer first({path}, never_stops);
  std::vector<TrackSummary> tracks = {summarize(first)};
  // A pipe can be read only once.
  for (int track = 1; track < first.info().video_tracks && first.input().is_regular(); ++track)
    tracks.push_back(summarize(Demuxer({path, track}, never_stops)));
  return tracks;
}

}  // namespace camlane::media
