#include "stages/recording/excerpt_files.hpp"

#include <unistd.h>

#include <fstream>

#include "media/files/file_cut.hpp"
#include "media/files/matroska_tail.hpp"

namespace camlane::stages {
namespace {

/// An index's events, by their times.
using IndexLines = std::multimap<Nanos, std::string>;

void add_gap_after(const StoredSegment& segment, Nanos shift, IndexLines& lines) {
  if (!segment.has_known_end()) return;
  const Nanos last = std::max(segment.end - segment.period(), segment.start) + shift;
  const GapReason reason =
      segment.may_be_torn ? GapReason::write_failed : segment.gap.value_or(GapReason::stop);
  lines.emplace(last, line_of(RecordingIndex::Outage{segment.camera, last, reason}));
}

void add_segments_of(const RunPart& part, IndexLines& lines) {
  std::map<std::string, const StoredSegment*> last_of;
  for (const StoredSegment& segment : part.segments) {
    const StoredSegment* before = std::exchange(last_of[segment.camera], &segment);
    if (before != nullptr && !segment.follows_on) add_gap_after(*before, part.shift, lines);
    RecordingIndex::Segment moved = static_cast<const RecordingIndex::Segment&>(segment);
    moved.start += part.shift;
    lines.emplace(moved.start, line_of(moved));
  }
  for (const auto& [camera, last] : last_of) add_gap_after(*last, part.shift, lines);
  for (const auto& [camera, start, until] : part.stalls) {
    const RecordingIndex::Stall moved = {camera, start + part.shift, until + part.shift};
    lines.emplace(moved.start, line_of(moved));
  }
}

bool is_torn_before_its_first_frame(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return file && find_damage_before_the_tail(path).empty() && !last_frame_time_in_matroska(file);
}

}  // namespace

bool needs_cut(const StoredSegment& segment, TimeSpan span) {
  return segment.start < span.from || segment.end > span.to || segment.may_be_torn;
}

std::int64_t append_rest_of(const Descriptor& source, std::int64_t copied, File& copy) {
  constexpr std::size_t kBlockBytes = 1 << 18;
  std::string block(kBlockBytes, '\0');
  while (true) {
    const ssize_t count = pread(source.get(), block.data(), block.size(), copied);
    if (count < 0) fail("cannot read the segment for {}: {}", copy.path().string(), errno_text());
    if (count == 0) return copied;
    copy.write(std::string_view(block).substr(0, count));
    copied += count;
  }
}

SegmentCut cut_segment(const StoredSegment& segment, TimeSpan span, const FileSelection& source,
                       const fs::path& folder, const std::string& file) {
  SegmentCut result;
  if (segment.may_be_torn && is_torn_before_its_first_frame(source.path)) return result;
  try {
    const std::optional<FileCut> cut =
        cut_file(source, span.from - segment.start, span.to - segment.start, folder / file);
    if (!cut) refuse("{} has no frame that can be read", source.name());
    std::string damage = cut->faults.damage;
    if (damage.empty() && cut->faults.is_cut_short && !segment.may_be_torn) damage = "it is cut short";
    if (!damage.empty()) result.fault = fmt::format("{} is damaged: {}", source.name(), damage);
    StoredSegment& kept = result.segment.emplace(segment);
    kept.file = file;
    kept.start = segment.start + cut->first;
    kept.end = segment.start + cut->last + segment.period();
    kept.may_be_torn = false;
    kept.first_frame += cut->skipped;
    if (cut->skipped > 0) kept.refresh_frames = cut->refresh_frames;
    if (cut->first_wanted) {
      const Nanos first = segment.start + *cut->first_wanted;
      const bool follows_a_gap = first - span.from > 2 * segment.period();
      result.covered = {follows_a_gap ? first : std::max(span.from, kept.start), std::min(kept.end, span.to)};
    }
  } catch (const Refusal& refusal) {
    result.fault = refusal.what();
  }
  return result;
}

void write_excerpt_index(const fs::path& folder, std::vector<RunPart> parts,
                         const std::vector<std::string>& cameras, const std::string& kind, bool is_finished) {
  std::erase_if(parts, [](const RunPart& part) { return part.segments.empty(); });
  for (RunPart& part : parts) part.span = {};
  Excerpt excerpt = {std::move(parts), {}};
  excerpt.lay_out();

  IndexLines lines;
  std::optional<Nanos> started_utc;
  Nanos utc_at_zero = 0;
  Nanos end = 1;
  for (const RunPart& part : excerpt.parts) {
    for (const TimeSpan stretch : part.clock.split(part.times())) {
      const ClockStep step = {stretch.from + part.shift, part.clock.utc_at(stretch.from),
                              ClockStep::Reason::pause};
      if (started_utc && step.utc - step.time != utc_at_zero) lines.emplace(step.time, line_of(step));
      utc_at_zero = step.utc - step.time;
      started_utc = started_utc.value_or(utc_at_zero);
    }
    add_segments_of(part, lines);
    end = std::max(end, part.times().to + part.shift);
  }
  std::string text = header_line(started_utc.value_or(utc_now()), cameras, kind);
  for (const auto& [time, line] : lines) text += line;
  if (is_finished) text += end_line(end);
  // A power cut must not take both the old index and the new.
  std::error_code error;
  replace_file(folder / kIndexName, text, is_finished || fs::exists(folder / kIndexName, error));
}

}  // namespace camlane::stages
