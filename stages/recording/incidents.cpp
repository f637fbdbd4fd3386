#include "stages/recording/incidents.hpp"

#include "pipeline/config/param_binding.hpp"

namespace camlane::stages {

ParamSpec incident_key() {
  return param::map(
      "incident",
      {param::number("before_s", &IncidentParams::before_s, 0, kLongestIncidentSide,
                     "How much of what came before it an incident keeps."),
       param::number("after_s", &IncidentParams::after_s, 0, kLongestIncidentSide,
                     "And how much of what follows."),
       param::number("max_gb", &IncidentParams::max_gb, 1e-6, 1e6,
                     "Refuses a new incident once those in the folder hold this much.")},
      "For SIGUSR1 and POST /api/incident, which keep a span in dir/incidents/, where it is never pruned.");
}

TimeSpan Incidents::span_around(Nanos moment, std::optional<double> before_s,
                                std::optional<double> after_s) const {
  const auto length = [](const char* key, double seconds) {
    if (std::isnan(seconds) || seconds < 0 || seconds > kLongestIncidentSide)
      refuse("{} must be a number from 0 to {:g}, not {:g}", key, kLongestIncidentSide, seconds);
    return from_seconds(seconds);
  };
  const TimeSpan span = {moment - length("before_s", before_s.value_or(params_.before_s)),
                         moment + length("after_s", after_s.value_or(params_.after_s))};
  if (span.is_empty()) refuse("before_s and after_s are both 0, so there is nothing to keep");
  return span;
}

fs::path Incidents::begin(Incident::Settings settings) {
  constexpr int kMostUnderWay = 32;
  constexpr std::size_t kMostRemembered = 100;
  const std::lock_guard turn(beginning_);
  if (is_finished_) refuse("the recording has ended");
  const auto is_finished = [](const std::shared_ptr<Incident>& incident) { return incident->is_finished(); };
  if (std::ssize(incidents_) - std::count_if(incidents_.begin(), incidents_.end(), is_finished) >=
      kMostUnderWay)
    refuse("{} incidents are being saved already", kMostUnderWay);
  require_room();
  settings.earlier = earlier_parts(settings.run(), settings.span.from);
  fs::path folder = make_folder();
  settings.folder = folder;
  std::shared_ptr<Incident> incident;
  try {
    incident = std::make_shared<Incident>(std::move(settings));
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    throw;
  }
  const std::lock_guard lock(mutex_);
  if (incidents_.size() >= kMostRemembered)
    incidents_.erase(std::find_if(incidents_.begin(), incidents_.end(), is_finished));
  incidents_.push_back(std::move(incident));
  return folder;
}

void Incidents::require_room() const {
  if (!params_.max_gb) return;
  const fs::path root = recordings_ / kIncidentsFolder;
  double bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code is_no_file;
    const std::uintmax_t size = entry->file_size(is_no_file);
    bytes += is_no_file ? 0 : static_cast<double>(size);
  }
  if (bytes >= *params_.max_gb * 1e9) {
    refuse("{} holds {}, and record.incident.max_gb is {:g}; move some incidents away, or raise it",
           root.string(), format_bytes(bytes), *params_.max_gb);
  }
}

fs::path Incidents::make_folder() const {
  const fs::path root = recordings_ / kIncidentsFolder;
  std::error_code error;
  fs::create_directories(root, error);
  // A counter keeps them in order, whatever the wall clock says.
  long counter = 0;
  for (fs::directory_iterator entry(root, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.find('_') == 6)
      counter = std::max(counter, std::lround(parse_number(name.substr(0, 6)).value_or(0)));
  }
  while (true) {
    fs::path folder = root / fmt::format("{:06}_{}", ++counter, format_utc(utc_now(), "%Y%m%dT%H%M%SZ"));
    if (fs::create_directory(folder, error)) return folder;
    if (error) fail("cannot create the folder {}: {}", folder.string(), error.message());
  }
}

std::vector<RunPart> Incidents::earlier_parts(const StoredRun& run, Nanos from) const {
  if (from >= 0) return {};
  TimeSpan utc = {run.clock.utc_at(from), run.clock.utc_at(0)};
  std::vector<fs::path> folders = find_runs(recordings_);
  std::erase(folders, run.folder);
  std::vector<RunPart> parts;
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    try {
      const StoredRun earlier(*folder, read_index(*folder));
      if (earlier.is_open()) continue;
      Excerpt found;
      found.add(earlier, earlier.clock.times_of({.from = utc.from}));
      if (found.parts.empty()) break;
      const TimeSpan held = earlier.clock.utc_of(found.parts[0].times());
      // One that seems to have gone on into the next run had another idea of the time.
      if (held.to > utc.to) break;
      utc.to = held.from;
      parts.insert(parts.begin(), found.parts[0]);
    } catch (const Refusal& refusal) {
      log::warn("{}; the incident has nothing of that run", refusal.what());
    }
  }
  return parts;
}

void Incidents::correct_times() {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Incident>> incidents = incidents_;
  lock.unlock();
  for (const std::shared_ptr<Incident>& incident : incidents) incident->correct_times();
}

void Incidents::finish() {
  const std::lock_guard turn(beginning_);
  is_finished_ = true;
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Incident>> ended = std::exchange(incidents_, {});
  lock.unlock();
}

}  // namespace camlane::stages
