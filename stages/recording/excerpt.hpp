#pragma once

#include "stages/recording/stored_run.hpp"

namespace camlane::stages {

/// What one run has of a span of time. Its times count from that run's start.
struct RunPart {
  fs::path folder;
  RunClock clock;
  /// What was asked for. The segments may reach past both its ends.
  TimeSpan span;
  /// Of all cameras, each camera's in order.
  std::vector<StoredSegment> segments = {};
  std::vector<RecordingIndex::Stall> stalls = {};
  /// Added to its times, it gives the excerpt's.
  Nanos shift = 0;

  /// As much of `span` as its segments cover.
  [[nodiscard]] TimeSpan times() const;
  /// A segment that is there only so that the next can be decoded.
  [[nodiscard]] bool is_lead_in(const StoredSegment& segment) const { return segment.end <= span.from; }
  /// Asks in order, and leaves a gap for each that goes. `keeps` may change a segment.
  void keep_segments(const std::function<bool(StoredSegment&)>& keeps);
};

/// What a message says of a segment whose file is not there.
std::string loss_of_segment(const RunPart& part, const StoredSegment& segment);

/// By the index alone, so a segment's file may be gone and the end of a camera's last may not be known.
RunPart part_of(const StoredRun& run, TimeSpan times);

/// A span of time out of one run or several, on one timeline that starts at 0.
struct Excerpt {
  /// A camera's oldest segments in the span, which max_gb has removed.
  struct Gone {
    int segments = 0;
    TimeSpan utc;
  };

  std::vector<RunPart> parts;
  std::map<std::string, Gone> gone;

  /// Adds what is still there of that span of a run.
  void add(const StoredRun& run, TimeSpan times);
  /// Puts the parts on the timeline, in their order. Runs that recorded other cameras at the same time lie
  /// side by side, and a long pause between two runs is shortened.
  void lay_out();
  /// Leaves out what lies later on the timeline.
  void end_at(Nanos time);

  /// The span that these cameras cover. None if they have nothing.
  [[nodiscard]] std::optional<TimeSpan> utc_of(const std::vector<std::string>& cameras) const;
  /// Of what is gone, of gaps, and of a camera that has nothing. `name` is what the user calls it.
  void warn_of_what_it_lacks(const std::string& camera, const std::string& name) const;
};

/// Puts the excerpts of several machines on one timeline. Only a pause that they all share is shortened.
void lay_out_together(const std::vector<Excerpt*>& excerpts);

/// A power cut can take the index's last lines.
void warn_of_unlisted_segments(const StoredRun& run, const std::string& camera);

}  // namespace camlane::stages
