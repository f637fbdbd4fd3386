#include "stages/recording/gaps.hpp"

namespace camlane::stages {
namespace {

void sort_by_start(std::vector<TimeSpan>& spans) {
  std::sort(spans.begin(), spans.end(), [](TimeSpan a, TimeSpan b) { return a.from < b.from; });
}

/// In UTC, by their starts.
std::vector<TimeSpan> recorded_spans(const Excerpt& excerpt, const std::string& camera) {
  std::vector<TimeSpan> spans;
  for (const RunPart& part : excerpt.parts) {
    for (const StoredSegment& segment : part.segments) {
      if (segment.camera == camera) spans.push_back(part.clock.utc_of({segment.start, segment.end}));
    }
  }
  sort_by_start(spans);
  return spans;
}

std::vector<TimeSpan> gaps_of_camera(const Excerpt& excerpt, const std::string& camera) {
  const std::vector<TimeSpan> recorded = recorded_spans(excerpt, camera);
  std::vector<TimeSpan> gaps;
  for (const RunPart& part : excerpt.parts) {
    const TimeSpan times = part.times();
    const TimeSpan utc = part.clock.utc_of(times);
    // Cameras connect one by one, and a clip has each from a key frame of its own.
    const bool is_from_its_start = part.span.from <= -kLongestRun && !recorded.empty();
    Nanos reached = is_from_its_start ? std::max(utc.from, recorded[0].from) : utc.from;
    for (const TimeSpan span : recorded) {
      if (span.from >= utc.to) break;
      if (span.from > reached) gaps.push_back({reached, span.from});
      reached = std::max(reached, span.to);
    }
    gaps.push_back({reached, utc.to});
    for (const RecordingIndex::Stall& stall : part.stalls) {
      if (stall.camera == camera)
        gaps.push_back(part.clock.utc_of(TimeSpan{stall.start, stall.until}.within(times)));
    }
  }
  std::erase_if(gaps, [](TimeSpan gap) { return gap.to - gap.from <= kSecond; });
  sort_by_start(gaps);
  return gaps;
}

}  // namespace

void warn_of_gaps(const Excerpt& excerpt, const std::string& camera, const std::string& name) {
  constexpr std::size_t kMostNamed = 3;
  const std::vector<TimeSpan> gaps = gaps_of_camera(excerpt, camera);
  if (gaps.empty()) return;
  std::vector<std::string> named;
  for (std::size_t i = 0; i < std::min(gaps.size(), kMostNamed); ++i) named.push_back(utc_text(gaps[i]));
  if (gaps.size() > kMostNamed)
    named.push_back(fmt::format("and {} more, which `camlane info` lists", gaps.size() - kMostNamed));
  log::warn("camera \"{}\" has {}: {}", name, gaps.size() > 1 ? "gaps" : "a gap", join(named));
}

}  // namespace camlane::stages
