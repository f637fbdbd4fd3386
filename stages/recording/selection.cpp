#include "stages/recording/selection.hpp"

#include "stages/recording/incidents.hpp"

namespace camlane::stages {
namespace {

/// In the run's times. None if it has no video left.
std::optional<Nanos> last_frame_of(const StoredRun& run) {
  std::map<std::string, Nanos> last_frames;
  for (auto segment = run.segments.rbegin(); segment != run.segments.rend(); ++segment) {
    if (std::error_code error;
        !last_frames.contains(segment->camera) && fs::exists(run.folder / segment->file, error))
      last_frames[segment->camera] = run.end_of(*segment) - segment->period();
  }
  std::optional<Nanos> last;
  for (const auto& [camera, time] : last_frames) last = std::max(last.value_or(time), time);
  return last;
}

/// That of the last run, whatever the clock said in earlier ones, or of one that is still being recorded.
Nanos newest_frame_of(const std::vector<StoredRun>& runs) {
  std::optional<Nanos> newest;
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    if (!newest && !run->unreadable_next.empty()) {
      refuse(
          "the newest frame is not known, since {} cannot be read; give a time of day, or one run's folder",
          (run->unreadable_next / kIndexName).string());
    }
    if (newest && !run->is_open()) continue;
    if (const std::optional<Nanos> last = last_frame_of(*run))
      newest = std::max(newest.value_or(0), run->clock.utc_at(*last));
  }
  return newest.value_or(0);
}

TimeSpan utc_span_of(const SpanRequest& request, Nanos newest) {
  const auto utc_of = [&](const TimeArgument& argument) {
    return argument.time + (argument.is_relative ? newest : 0);
  };
  TimeSpan utc;
  if (request.from) utc.from = utc_of(*request.from);
  const bool ends_with_the_newest = request.to && request.to->is_relative && request.to->time == 0;
  if (request.to && !ends_with_the_newest) utc.to = utc_of(*request.to);
  if (utc.is_empty()) refuse("--to must be later than --from, and this span is {}", utc_text(utc));
  if (request.from && request.length) utc.to = std::min(utc.to, utc.from + *request.length);
  return utc;
}

/// By a clock that was wrong, an older run can seem to be as new as the newest, or newer.
void drop_runs_out_of_order(std::vector<RunPart>& parts, Nanos newest) {
  std::map<std::string, Nanos> later_starts;
  for (std::size_t i = parts.size(); i-- > 0;) {
    const RunPart& part = parts[i];
    const TimeSpan utc = part.clock.utc_of(part.times());
    const auto overlaps = [&](const StoredSegment& segment) {
      return later_starts.contains(segment.camera) && utc.to > later_starts[segment.camera];
    };
    if (utc.from > newest || std::any_of(part.segments.begin(), part.segments.end(), overlaps)) {
      log::info("{} is left out: it is older than the next run, though its clock says otherwise",
                part.folder.string());
      parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(i));
      continue;
    }
    for (const StoredSegment& segment : part.segments) later_starts[segment.camera] = utc.from;
  }
}

/// For a time that was read off a log or a picture before the clock was set.
void look_by_the_clock_as_it_read(const std::vector<StoredRun>& runs, Selection& selection) {
  const TimeSpan asked = selection.asked;
  for (const StoredRun& run : runs) {
    if (run.index.clock_steps.empty()) continue;
    const TimeSpan times = RunClock::as_it_read(run.index.started_utc, run.index.clock_steps).times_of(asked);
    const std::size_t parts_before = selection.excerpt.parts.size();
    selection.excerpt.add(run, times);
    if (selection.excerpt.parts.size() == parts_before) continue;
    selection.asked = {};
    log::warn("the clock of {} read that time before it was set; the times given here are the corrected ones",
              run.folder.string());
  }
}

Selection select_by_clock(const std::vector<StoredRun>& runs, const SpanRequest& request) {
  const bool starts_relative = request.from && request.from->is_relative;
  const bool is_relative = starts_relative || (request.to && request.to->is_relative);
  const Nanos newest = is_relative ? newest_frame_of(runs) : 0;
  Selection selection = {{}, utc_span_of(request, newest)};
  std::vector<RunPart>& parts = selection.excerpt.parts;
  for (const StoredRun& run : runs) selection.excerpt.add(run, run.clock.times_of(selection.asked));
  if (starts_relative) drop_runs_out_of_order(parts, newest);
  if (!is_relative && parts.empty() && selection.excerpt.gone.empty())
    look_by_the_clock_as_it_read(runs, selection);
  std::stable_sort(parts.begin(), parts.end(), [](const RunPart& a, const RunPart& b) {
    return a.clock.utc_at(a.times().from) < b.clock.utc_at(b.times().from);
  });
  return selection;
}

Selection select_from_the_start(const StoredRun& run, const SpanRequest& request) {
  Selection selection;
  TimeSpan times;
  if (request.start) {
    times.from = *request.start;
    selection.asked.from = run.clock.utc_at(times.from);
  }
  if (request.start && request.length) {
    times.to = times.from + *request.length;
    selection.asked.to = run.clock.utc_at(times.to);
  }
  selection.excerpt.add(run, times);
  return selection;
}

std::string asked_text(TimeSpan asked) {
  const TimeSpan endless;
  const auto text_of = [](Nanos utc) { return iso_utc(std::max<Nanos>(utc, 0)); };
  return (asked.from > endless.from ? " from " + text_of(asked.from) : "") +
         (asked.to < endless.to ? " up to " + text_of(asked.to) : "");
}

/// `folder` is a run, or a folder of them. `lacking` is in UTC.
void point_to_incidents(const fs::path& folder, const std::vector<std::string>& cameras,
                        const std::vector<TimeSpan>& lacking) {
  if (lacking.empty()) return;
  std::error_code error;
  const fs::path recordings = fs::exists(folder / kIndexName, error) ? folder / ".." : folder;
  for (const StoredRun& incident : read_runs((recordings / kIncidentsFolder).lexically_normal())) {
    for (const TimeSpan utc : lacking) {
      Excerpt kept;
      kept.add(incident, incident.clock.times_of(utc));
      const std::optional<TimeSpan> held = kept.utc_of(cameras);
      if (!held) continue;
      log::warn("the incident {} has {}; give that folder, since incidents are not searched",
                incident.folder.string(), utc_text(*held));
      break;
    }
  }
}

/// In UTC.
std::vector<TimeSpan> spans_that_are_gone(const Excerpt& excerpt, const std::vector<std::string>& cameras) {
  std::vector<TimeSpan> spans;
  for (const auto& [camera, gone] : excerpt.gone) {
    if (contains(cameras, camera)) spans.push_back(gone.utc);
  }
  for (const RunPart& part : excerpt.parts) {
    for (const StoredSegment& segment : part.segments) {
      if (segment.is_missing && contains(cameras, segment.camera))
        spans.push_back(part.clock.utc_of(segment.times().within(part.span)));
    }
  }
  return spans;
}

[[noreturn]] void refuse_an_empty_span(const Selection& selection, const std::vector<StoredRun>& runs,
                                       const std::vector<std::string>& cameras, const fs::path& folder) {
  point_to_incidents(folder, cameras, {selection.asked});
  Excerpt all;
  for (const StoredRun& run : runs) all.add(run, {});
  const std::optional<TimeSpan> held = all.utc_of(cameras);
  if (!held) refuse("the recording {} has no video left of {}", folder.string(), join(cameras));
  refuse("{} has no video of {}{}{}; what it has lies within {}, and `camlane info` lists it",
         folder.string(), join(cameras), asked_text(selection.asked),
         selection.excerpt.gone.empty() ? "" : ", since that is gone", utc_text(*held));
}

}  // namespace

SpanRequest SpanRequest::between(const std::string& from, const std::string& to) {
  SpanRequest request;
  if (!from.empty()) request.from = parse_time(from, "--from");
  if (!to.empty()) request.to = parse_time(to, "--to");
  return request;
}

Selection select_span(const std::vector<StoredRun>& runs, const SpanRequest& request) {
  Selection selection =
      request.is_by_clock() ? select_by_clock(runs, request) : select_from_the_start(runs.back(), request);
  selection.excerpt.lay_out();
  if (request.length) selection.excerpt.end_at(*request.length);
  return selection;
}

TimeSpan account_for(const Selection& selection, const std::vector<StoredRun>& runs,
                     const std::map<std::string, std::string>& names, const fs::path& folder) {
  const auto& [excerpt, asked] = selection;
  std::vector<std::string> cameras;
  cameras.reserve(names.size());
  for (const auto& [camera, name] : names) cameras.push_back(camera);
  const std::optional<TimeSpan> used = excerpt.utc_of(cameras);
  if (!used) refuse_an_empty_span(selection, runs, cameras, folder);

  // Cameras take a moment to connect.
  constexpr Nanos kUnremarkable = kSecond;
  const TimeSpan endless;
  std::vector<TimeSpan> lacking = spans_that_are_gone(excerpt, cameras);
  if (asked.from > endless.from && used->from - asked.from > kUnremarkable) {
    lacking.push_back({asked.from, used->from});
    log::warn("the span's start is gone, or was never recorded: there is no video{}",
              asked_text(lacking.back()));
  }
  if (asked.to < endless.to && asked.to - used->to > kUnremarkable) {
    lacking.push_back({used->to, asked.to});
    log::warn("the span's end is not in the recording: there is no video{}", asked_text(lacking.back()));
  }
  for (const auto& [camera, name] : names) excerpt.warn_of_what_it_lacks(camera, name);
  point_to_incidents(folder, cameras, lacking);
  for (const RunPart& part : excerpt.parts) {
    const auto run = std::find_if(runs.begin(), runs.end(),
                                  [&](const StoredRun& one) { return one.folder == part.folder; });
    for (const std::string& camera : cameras) warn_of_unlisted_segments(*run, camera);
  }
  for (std::size_t i = 1; i < excerpt.parts.size(); ++i) {
    const RunPart& before = excerpt.parts[i - 1];
    const RunPart& part = excerpt.parts[i];
    const TimeSpan pause = {before.clock.utc_of(before.times()).to, part.clock.utc_at(part.times().from)};
    if (!pause.is_empty()) {
      log::info("between two runs, nothing was recorded from {}", utc_text(pause));
    } else if (part.times().from + part.shift > before.times().to + before.shift) {
      log::warn("by their clocks, {} and {} were recorded at the same time; one follows the other here",
                before.folder.string(), part.folder.string());
    }
  }
  return *used;
}

}  // namespace camlane::stages
