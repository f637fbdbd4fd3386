#include "stages/recording/excerpt.hpp"

#include <set>

#include "media/packet.hpp"
#include "stages/recording/gaps.hpp"

namespace camlane::stages {
namespace {

/// The pictures of an intra refresh are whole only with the segment before. That can take longer than it
/// states.
bool needs_lead_in(const StoredSegment& segment, Nanos from) {
  return segment.follows_on && segment.refresh_frames > 0 &&
         from < segment.start + 3 * segment.period() * segment.refresh_frames;
}

bool has_frames_from(const StoredSegment& segment, Nanos from) {
  if (!segment.gap) return segment.end > from + kRoundingSlack;
  return segment.end - segment.period() >= from - kRoundingSlack;
}

/// With the excerpt that it is in, since two machines may give their cameras one name.
using OwnedPart = std::pair<const Excerpt*, RunPart*>;

void place_in_order(const std::vector<OwnedPart>& parts) {
  // A replay shows a pause as an outage, frame by frame, and a night of that is of no use.
  constexpr Nanos kLongestPause = 10 * kSecond;
  std::map<const Excerpt*, std::map<std::string, Nanos>> ends;
  Nanos begin = 0;
  Nanos end = 0;
  std::optional<Nanos> utc_at_end;
  for (const auto& [owner, placed] : parts) {
    RunPart& part = *placed;
    std::map<std::string, Nanos>& camera_ends = ends[owner];
    const TimeSpan times = part.times();
    const TimeSpan utc = part.clock.utc_of(times);
    begin = std::max(begin, end + std::min(utc.from - utc_at_end.value_or(utc.from), kLongestPause));
    // By a clock that was wrong, two runs can have one camera at one time.
    const bool collides =
        std::any_of(part.segments.begin(), part.segments.end(), [&](const StoredSegment& segment) {
          return begin + std::max<Nanos>(segment.start - times.from, 0) < camera_ends[segment.camera];
        });
    if (collides) begin = end + kSecond;
    part.shift = begin - times.from;
    for (const StoredSegment& segment : part.segments)
      camera_ends[segment.camera] = std::min(segment.end, times.to) + part.shift;
    if (times.to + part.shift < end) continue;
    end = times.to + part.shift;
    utc_at_end = utc.to;
  }
}

/// Where more time passed than the part counts: in a suspend, or in a pause that a clip has shortened.
void split_at_pauses(RunPart rest, std::vector<RunPart>& pieces) {
  constexpr Nanos kShortestPause = kSecond / 10;
  const std::vector<TimeSpan> stretches = rest.clock.split(rest.times());
  for (std::size_t i = 1; i < stretches.size(); ++i) {
    const Nanos step = stretches[i].from;
    if (rest.clock.utc_at(step) - rest.clock.utc_at(step - 1) < kShortestPause) continue;
    RunPart before = rest;
    before.span.to = rest.span.from = step;
    before.keep_segments([&](const StoredSegment& segment) { return segment.start < step; });
    rest.keep_segments([&](const StoredSegment& segment) { return segment.end > step; });
    if (!before.segments.empty()) pieces.push_back(std::move(before));
  }
  if (!rest.segments.empty()) pieces.push_back(std::move(rest));
}

bool has_earlier_file(const StoredRun& run, const StoredSegment& segment) {
  return std::any_of(run.segments.rbegin(), run.segments.rend(), [&](const StoredSegment& other) {
    std::error_code error;
    return other.camera == segment.camera && other.start < segment.start &&
           fs::exists(run.folder / other.file, error);
  });
}

}  // namespace

TimeSpan RunPart::times() const {
  TimeSpan covered = {kLongestRun, -kLongestRun};
  for (const StoredSegment& segment : segments) covered = covered.widened_to(segment.times());
  return covered.within(span);
}

void RunPart::keep_segments(const std::function<bool(StoredSegment&)>& keeps) {
  std::vector<StoredSegment> kept;
  std::map<std::string, bool> follows_one_that_is_kept;
  for (StoredSegment& segment : segments) {
    bool& follows = follows_one_that_is_kept[segment.camera];
    segment.follows_on &= follows;
    follows = keeps(segment);
    if (follows) kept.push_back(std::move(segment));
  }
  segments = std::move(kept);
}

std::string loss_of_segment(const RunPart& part, const StoredSegment& segment) {
  const TimeSpan lost = segment.times().within(part.span);
  return fmt::format("{} is gone, pruned by max_gb or deleted, and with it the video from {}",
                     (part.folder / segment.file).string(), utc_text(part.clock.utc_of(lost)));
}

RunPart part_of(const StoredRun& run, TimeSpan times) {
  RunPart part = {run.folder, run.clock, times};
  if (times.is_empty()) return part;
  std::set<std::string> stalled_throughout;
  for (const RecordingIndex::Stall& stall : run.index.stalls) {
    if (stall.until > times.from && stall.start < times.to) part.stalls.push_back(stall);
    if (stall.start < times.from - kRoundingSlack && stall.until >= times.to)
      stalled_throughout.insert(stall.camera);
  }
  std::map<std::string, const StoredSegment*> passed_over;
  for (const StoredSegment& segment : run.segments) {
    if (segment.start >= times.to - kRoundingSlack || stalled_throughout.contains(segment.camera)) continue;
    const StoredSegment*& before = passed_over[segment.camera];
    if (!has_frames_from(segment, times.from)) {
      before = &segment;
      continue;
    }
    if (before != nullptr && needs_lead_in(segment, times.from)) part.segments.push_back(*before);
    before = nullptr;
    part.segments.push_back(segment);
  }
  return part;
}

void Excerpt::add(const StoredRun& run, TimeSpan times) {
  // Twice the longest `segment_s`. It spares a look into the last files of most runs.
  constexpr Nanos kLongestSegment = 2 * 86400 * kSecond;
  RunPart part = part_of(run, times);
  std::set<std::string> begun;
  std::set<std::string> looked_back;
  part.keep_segments([&](StoredSegment& segment) {
    if (!segment.has_known_end()) {
      if (segment.start + kLongestSegment < times.from) return false;
      segment.end = run.end_of(segment);
      if (!has_frames_from(segment, times.from)) return false;
    }
    // max_gb removes a camera's oldest. A file that is missing after one that is there is a fault.
    std::error_code error;
    segment.is_missing = !fs::exists(run.folder / segment.file, error);
    if (!segment.is_missing) begun.insert(segment.camera);
    if (begun.contains(segment.camera)) return true;
    if (part.is_lead_in(segment)) return false;
    if (looked_back.insert(segment.camera).second && has_earlier_file(run, segment)) {
      begun.insert(segment.camera);
      return true;
    }
    const TimeSpan utc = run.clock.utc_of(segment.times().within(times));
    Gone& lost = gone.try_emplace(segment.camera, Gone{0, utc}).first->second;
    ++lost.segments;
    lost.utc = lost.utc.widened_to(utc);
    return false;
  });
  if (part.segments.empty()) return;
  // Its files grow meanwhile, and all cameras should end together.
  if (run.is_open()) part.span.to = part.times().to;
  parts.push_back(std::move(part));
}

void Excerpt::lay_out() {
  std::vector<OwnedPart> owned;
  owned.reserve(parts.size());
  for (RunPart& part : parts) owned.emplace_back(this, &part);
  place_in_order(owned);
}

void lay_out_together(const std::vector<Excerpt*>& excerpts) {
  std::vector<OwnedPart> owned;
  for (Excerpt* excerpt : excerpts) {
    for (const RunPart& part : std::exchange(excerpt->parts, {})) split_at_pauses(part, excerpt->parts);
    for (RunPart& part : excerpt->parts) owned.emplace_back(excerpt, &part);
  }
  std::stable_sort(owned.begin(), owned.end(), [](const OwnedPart& a, const OwnedPart& b) {
    return a.second->clock.utc_at(a.second->times().from) < b.second->clock.utc_at(b.second->times().from);
  });
  place_in_order(owned);
}

void Excerpt::end_at(Nanos time) {
  for (RunPart& part : parts) {
    part.span.to = std::min(part.span.to, time - part.shift);
    part.keep_segments([&](const StoredSegment& segment) {
      return !part.span.is_empty() && segment.start < part.span.to - kRoundingSlack;
    });
  }
  std::erase_if(parts, [](const RunPart& part) { return part.segments.empty(); });
}

std::optional<TimeSpan> Excerpt::utc_of(const std::vector<std::string>& cameras) const {
  std::optional<TimeSpan> all;
  for (const RunPart& part : parts) {
    for (const StoredSegment& segment : part.segments) {
      if (!contains(cameras, segment.camera) || part.is_lead_in(segment)) continue;
      const TimeSpan utc = part.clock.utc_of(segment.times().within(part.span));
      all = all.value_or(utc).widened_to(utc);
    }
  }
  return all;
}

void Excerpt::warn_of_what_it_lacks(const std::string& camera, const std::string& name) const {
  if (const auto lost = gone.find(camera); lost != gone.end()) {
    log::warn(
        "camera \"{}\": its first {} of the span's segments are gone, as when max_gb has pruned them: {}",
        name, lost->second.segments, utc_text(lost->second.utc));
  }
  if (utc_of({camera})) {
    warn_of_gaps(*this, camera, name);
  } else {
    log::warn("camera \"{}\" has no video in this span", name);
  }
}

void warn_of_unlisted_segments(const StoredRun& run, const std::string& camera) {
  // A recorder lists a segment only once it holds data.
  if (run.is_open()) return;
  std::set<std::string> unlisted;
  std::error_code error;
  for (fs::directory_iterator entry(run.folder / camera, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string& path = entry->path().native();
    if (path.ends_with(".mkv")) unlisted.insert(path.substr(path.rfind('/') + 1));
  }
  for (const StoredSegment& segment : run.segments) {
    if (segment.camera == camera) unlisted.erase(segment.file.substr(segment.file.rfind('/') + 1));
  }
  if (unlisted.empty()) return;
  log::warn("the index does not list {} of the segments in {}, from {} on, so they are left out",
            unlisted.size(), (run.folder / camera).string(), *unlisted.begin());
}

}  // namespace camlane::stages
