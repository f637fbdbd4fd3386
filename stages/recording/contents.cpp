#include "stages/recording/contents.hpp"

namespace camlane::stages {
namespace {

/// `spans` are in the run's times, and in order.
void cut_out(const RecordingIndex::Stall& stall, Nanos period, std::vector<TimeSpan>& spans) {
  const auto span = std::partition_point(spans.begin(), spans.end(),
                                         [&](const TimeSpan& one) { return one.to <= stall.start; });
  if (span == spans.end()) return;
  const TimeSpan before = {span->from, std::min(stall.start + period, stall.until)};
  const TimeSpan after = {stall.until, span->to};
  if (after.is_empty()) {
    span->to = std::min(span->to, std::max(before.to, span->from + period));
  } else if (!before.is_empty()) {
    *span = after;
    spans.insert(span, before);
  }
}

CameraContents contents_of_camera(const StoredRun& run, const std::string& camera) {
  CameraContents contents = {camera};
  std::vector<TimeSpan> spans;
  bool follows_one_that_is_there = false;
  Nanos period = 0;
  for (const StoredSegment& segment : run.segments) {
    if (segment.camera != camera) continue;
    std::error_code is_gone;
    const std::uintmax_t bytes = fs::file_size(run.folder / segment.file, is_gone);
    const bool goes_on = std::exchange(follows_one_that_is_there, !is_gone) && segment.follows_on;
    if (is_gone) continue;
    contents.bytes += bytes;
    ++contents.segments;
    period = segment.period();
    if (!goes_on) spans.push_back({segment.start});
    spans.back().to = run.end_of(segment);
  }
  for (const RecordingIndex::Stall& stall : run.index.stalls) {
    if (stall.camera == camera) cut_out(stall, period, spans);
  }
  for (const TimeSpan span : spans) {
    for (const TimeSpan stretch : run.clock.split(span)) contents.spans.push_back(run.clock.utc_of(stretch));
  }
  return contents;
}

}  // namespace

std::vector<CameraContents> contents_of(const StoredRun& run) {
  std::vector<CameraContents> all;
  for (const std::string& camera : run.index.cameras) add_contents(all, {contents_of_camera(run, camera)});
  return all;
}

void add_contents(std::vector<CameraContents>& all, const std::vector<CameraContents>& more) {
  for (const CameraContents& added : more) {
    auto camera = std::find_if(all.begin(), all.end(),
                               [&](const CameraContents& one) { return one.name == added.name; });
    if (camera == all.end()) camera = all.insert(all.end(), CameraContents{added.name});
    camera->bytes += added.bytes;
    camera->segments += added.segments;
    std::vector<TimeSpan>& spans = camera->spans;
    for (const TimeSpan span : added.spans) {
      spans.insert(std::partition_point(spans.begin(), spans.end(),
                                        [&](const TimeSpan& one) { return one.from <= span.from; }),
                   span);
    }
  }
}

}  // namespace camlane::stages
