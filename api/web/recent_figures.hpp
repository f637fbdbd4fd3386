#pragma once

#include <deque>

#include "api/session.hpp"

namespace camlane::api {

/// The figures of the last second, whatever the log's interval. They are taken only while someone keeps
/// asking. One thread uses it.
class RecentFigures {
 public:
  /// Whether it is time to read `Window::watched` again.
  [[nodiscard]] bool is_due(Nanos moment) const;
  void add(Report reading, Nanos moment);

  /// False for the first second of watching.
  [[nodiscard]] bool are_known() const { return !readings_.empty(); }
  /// The report's states and counts, with recent rates and times, which are 0 until they are known. Its
  /// `dropped` are still since the start.
  [[nodiscard]] Report applied_to(Report report) const;
  /// Frames a second that a row has lately dropped for that reason.
  [[nodiscard]] double drop_rate(const CameraReport& camera, const std::string& reason) const;
  [[nodiscard]] double drop_rate(const StageReport& stage, const std::string& reason) const;

 private:
  /// The newest first.
  std::deque<Report> readings_;
  /// The one before the newest, which may cover any length of time, and is kept for its counts.
  Report previous_;
  Report newest_;
  std::optional<Nanos> read_at_;
};

}  // namespace camlane::api
