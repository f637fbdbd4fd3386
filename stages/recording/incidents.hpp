#pragma once

#include "stages/recording/incident.hpp"

namespace camlane::stages {

/// Inside `record.dir`.
inline constexpr const char* kIncidentsFolder = "incidents";
/// The most for `before_s`, and for `after_s`.
inline constexpr double kLongestIncidentSide = 3600;

struct IncidentParams {
  double before_s = 20;
  double after_s = 10;
  std::optional<double> max_gb;
};
ParamSpec incident_key();

/// One run's incidents, and the folder that they go to. Any thread may use it.
class Incidents {
 public:
  Incidents(fs::path recordings, IncidentParams params)
      : recordings_(std::move(recordings)), params_(params) {}

  /// Around that moment, with the defaults for what is not given. Refuses a length that is out of range.
  [[nodiscard]] TimeSpan span_around(Nanos moment, std::optional<double> before_s,
                                     std::optional<double> after_s) const;
  /// Fills in the folder and the earlier runs, and returns the folder. Throws if it cannot be kept.
  fs::path begin(Incident::Settings settings);
  /// After the wall clock was set.
  void correct_times();
  /// Ends those that are under way, and refuses any more.
  void finish();

 private:
  void require_room() const;
  [[nodiscard]] fs::path make_folder() const;
  [[nodiscard]] std::vector<RunPart> earlier_parts(const StoredRun& run, Nanos from) const;

  fs::path recordings_;
  IncidentParams params_;
  /// Held through slow disk work, which `correct_times` does not wait for.
  std::mutex beginning_;
  bool is_finished_ = false;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Incident>> incidents_;
};

}  // namespace camlane::stages
