#include "api/web/recent_figures.hpp"

namespace camlane::api {
namespace {

/// A little under a second, so that a page which asks twice a second gets a reading every other time.
constexpr Nanos kReadingEvery = 9 * kSecond / 10;
/// A longer reading covers time when nobody watched.
constexpr Nanos kLongestReading = 3 * kSecond;
constexpr double kReadingMs = 1000;
constexpr std::size_t kReadingsKept = 10;
/// At this rate or less, one second's count of frames is mostly chance.
constexpr double kSlowFps = 2.5;

/// A row over its newest reading or, if it is slow, over all of them.
template <class Row>
class RowHistory {
 public:
  RowHistory(const std::deque<Report>& readings, std::vector<Row> Report::*rows, const std::string& name) {
    for (const Report& reading : readings) {
      if (const Row* row = row_named(reading.*rows, name)) parts_.push_back({row, reading.wall_s});
    }
    const auto is_fast = [](const Part& part) { return part.row->fps > kSlowFps; };
    if (std::any_of(parts_.begin(), parts_.end(), is_fast)) parts_.resize(1);
  }

  [[nodiscard]] double mean(double Row::*figure) const {
    double sum = 0;
    double seconds = 0;
    for (const Part& part : parts_) {
      sum += part.row->*figure * part.seconds;
      seconds += part.seconds;
    }
    return seconds > 0 ? sum / seconds : 0;
  }

  /// From the newest reading that had frames.
  template <class Times>
  [[nodiscard]] Times latest(Times Row::*times) const {
    for (const Part& part : parts_) {
      if (part.row->fps > 0) return part.row->*times;
    }
    return {};
  }

 private:
  struct Part {
    const Row* row = nullptr;
    double seconds = 0;
  };

  std::vector<Part> parts_;
};

template <class Row>
double rate_of_drops(const Row* before, const Row* after, const std::string& reason, double seconds) {
  const auto count = [&](const Row* row) {
    return row != nullptr && row->dropped.contains(reason) ? row->dropped.at(reason) : 0;
  };
  return seconds > 0 ? std::max(0.0, static_cast<double>(count(after) - count(before)) / seconds) : 0;
}

}  // namespace

bool RecentFigures::is_due(Nanos moment) const { return !read_at_ || moment - *read_at_ >= kReadingEvery; }

void RecentFigures::add(Report reading, Nanos moment) {
  if (read_at_ && moment - *read_at_ <= kLongestReading) {
    readings_.push_front(reading);
    if (readings_.size() > kReadingsKept) readings_.pop_back();
  } else {
    readings_.clear();
  }
  previous_ = std::exchange(newest_, std::move(reading));
  read_at_ = moment;
}

Report RecentFigures::applied_to(Report report) const {
  report.wall_s = are_known() ? newest_.wall_s : 0;
  report.cpu_s = are_known() ? newest_.cpu_s : 0;
  report.fps = 0;
  for (CameraReport& camera : report.cameras) {
    const RowHistory history(readings_, &Report::cameras, camera.name);
    camera.fps = history.mean(&CameraReport::fps);
    camera.latency_ms = history.latest(&CameraReport::latency_ms);
    report.fps += camera.fps;
  }
  for (StageReport& stage : report.stages) {
    const RowHistory history(readings_, &Report::stages, stage.name);
    stage.fps = history.mean(&StageReport::fps);
    stage.busy = history.mean(&StageReport::busy);
    stage.time_ms = history.latest(&StageReport::time_ms);
    stage.busy_for_viewers = history.mean(&StageReport::busy_for_viewers);
    // A frame that takes seconds is counted in one reading, which cannot be more than busy.
    if (stage.stream && stage.time_ms.p50 > kReadingMs)
      stage.busy = std::min(1.0, stage.fps * stage.time_ms.p50 / 1000);
    stage.wait_ms = history.latest(&StageReport::wait_ms);
    stage.skew_ms = history.latest(&StageReport::skew_ms);
  }
  return report;
}

double RecentFigures::drop_rate(const CameraReport& camera, const std::string& reason) const {
  if (!are_known()) return 0;
  return rate_of_drops(row_named(previous_.cameras, camera.name), row_named(newest_.cameras, camera.name),
                       reason, newest_.wall_s);
}

double RecentFigures::drop_rate(const StageReport& stage, const std::string& reason) const {
  if (!are_known()) return 0;
  return rate_of_drops(row_named(previous_.stages, stage.name), row_named(newest_.stages, stage.name), reason,
                       newest_.wall_s);
}

}  // namespace camlane::api
