#pragma once

#include "stages/recording/excerpt.hpp"
#include "stages/recording/time_argument.hpp"

// Finds the span that a user asks for in recordings, and says what is not there.
namespace camlane::stages {

struct SpanRequest {
  // By the clock. With neither, it is of the newest run alone.
  std::optional<TimeArgument> from = {};
  std::optional<TimeArgument> to = {};
  /// From the start of that run.
  std::optional<Nanos> start = {};
  /// From the start that is asked for, or else from the oldest frame.
  std::optional<Nanos> length = {};

  /// Of the flags as they were typed, where an empty one is not given.
  static SpanRequest between(const std::string& from, const std::string& to);
  [[nodiscard]] bool is_by_clock() const { return from || to; }
};

struct Selection {
  Excerpt excerpt;
  /// In UTC, with no end where none was given.
  TimeSpan asked;
};

/// `runs` are in order, and there is at least one. The excerpt has all their cameras, and may be empty.
Selection select_span(const std::vector<StoredRun>& runs, const SpanRequest& request);

/// Warns of all that the selection lacks for these cameras, each with the name that the user knows it by.
/// Returns the span that they cover, in UTC. If they have nothing it refuses, and says what `folder` has.
TimeSpan account_for(const Selection& selection, const std::vector<StoredRun>& runs,
                     const std::map<std::string, std::string>& names, const fs::path& folder);

/// What `replay` has chosen for the cameras that play recordings, as a section of the config.
struct ReplayedRecordings {
  struct Feed {
    std::shared_ptr<const Excerpt> excerpt;
    /// As it was recorded.
    std::string camera;
    /// No output may replace these: all files of the runs that were read, given to one of their feeds.
    std::vector<fs::path> inputs = {};
  };
  /// By the config's names.
  std::map<std::string, Feed> feeds;
};

}  // namespace camlane::stages
