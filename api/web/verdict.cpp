#include "api/web/verdict.hpp"

namespace camlane::api {
namespace {

/// From here on, a slightly slower second costs frames.
constexpr double kTightBusy = 0.8;
/// Under this, a stage cannot be why frames queue up.
constexpr double kIdleBusy = 0.5;
constexpr double kLateSeconds = 1;

/// Null if there is none.
const StageReport* busiest_of(const Report& report, bool (*counts)(const StageReport&)) {
  const StageReport* busiest = nullptr;
  for (const StageReport& stage : report.stages) {
    if (counts(stage) && (busiest == nullptr || stage.busy > busiest->busy)) busiest = &stage;
  }
  return busiest;
}

bool is_shown(const StageReport& stage) { return stage.id.kind != StepKind::preview; }

bool is_decoder(const StageReport& stage) { return stage.id.kind == StepKind::decode; }

/// Those that a camera's queue waits for. A live output has a queue of its own.
bool is_on_a_stream(const StageReport& stage) { return is_shown(stage) && stage.stream.has_value(); }

std::string load_of(const StageReport& stage) {
  return fmt::format("\"{}\" is busy {:.0f}% of the time", stage.name, 100 * stage.busy);
}

/// Frames a second that are dropped for lack of time, by the stage that is to blame, or null for none.
std::map<const StageReport*, double> overload_in(const Report& report, const RecentFigures& figures) {
  const StageReport* on_a_stream = busiest_of(report, is_on_a_stream);
  if (on_a_stream != nullptr && on_a_stream->busy < kIdleBusy) on_a_stream = nullptr;
  std::map<const StageReport*, double> rates;
  for (const CameraReport& camera : report.cameras) {
    rates[on_a_stream] += figures.drop_rate(camera, "queue_full");
    rates[busiest_of(report, is_decoder)] += figures.drop_rate(camera, "decoder_slow");
  }
  for (const StageReport& stage : report.stages) {
    // A join's queue is that of all the stages after it.
    rates[stage.skew_ms ? on_a_stream : &stage] += figures.drop_rate(stage, "queue_full");
  }
  std::erase_if(rates, [](const auto& entry) { return entry.second == 0; });
  return rates;
}

double lateness_in(const Report& report) {
  double late_s = 0;
  for (const CameraReport& camera : report.cameras) {
    if (camera.state == CameraState::live) late_s = std::max(late_s, camera.late_s);
  }
  return late_s;
}

/// For drops that no stage's figures explain.
std::string other_cause_in(const Report& report) {
  constexpr double kViewersMatterFrom = 0.1;
  for (const StageReport& stage : report.stages) {
    if (stage.busy_for_viewers < kViewersMatterFrom) continue;
    return fmt::format("because you are watching \"{}\", which is slow and runs only for this page.",
                       stage.name);
  }
  for (const CameraReport& camera : report.cameras) {
    if (camera.in_flight == 0 || camera.idle_s < kLateSeconds) continue;
    return fmt::format("and no frame of \"{}\" has come through the stages for {:.0f} s.", camera.name,
                       camera.idle_s);
  }
  return "though no stage is busy half the time. The machine may be short of CPU.";
}

Verdict verdict_on_overload(const std::map<const StageReport*, double>& rates, const Report& report) {
  const auto by_rate = [](const auto& one, const auto& other) { return one.second < other.second; };
  const auto [stage, rate] = *std::max_element(rates.begin(), rates.end(), by_rate);
  const std::string loss = fmt::format("Not keeping up: it drops {:.1f} frames a second, ", rate);
  if (stage == nullptr) return {"behind", loss + other_cause_in(report)};
  return {"behind", fmt::format("{}because \"{}\" is too slow.", loss, stage->name), stage->name};
}

}  // namespace

Verdict verdict_on(const Report& report, const RecentFigures& figures, bool is_paced) {
  if (!figures.are_known()) return {"unknown", "Measuring\u2026"};
  if (const auto rates = overload_in(report, figures); !rates.empty())
    return verdict_on_overload(rates, report);
  const StageReport* busiest = busiest_of(report, is_shown);
  if (busiest == nullptr || report.fps == 0) return {"unknown", "No frames are passing."};
  if (const double late_s = lateness_in(report); late_s > kLateSeconds) {
    return {"behind",
            fmt::format("Not keeping up: a file is {:.0f} s late, and {}.", late_s, load_of(*busiest)),
            busiest->busy >= kIdleBusy ? busiest->name : ""};
  }
  const bool matters = busiest->busy >= (is_paced ? kTightBusy : kIdleBusy);
  if (!is_paced && matters)
    return {"good", "Reading files as fast as it can: " + load_of(*busiest) + ", and sets the pace.",
            busiest->name};
  if (!is_paced) return {"good", "Reading files as fast as it can. No stage is busy half the time."};
  if (matters)
    return {"tight", "Keeping up, with little to spare: " + load_of(*busiest) + ".", busiest->name};
  return {"good", "Keeping up. Every stage has time to spare."};
}

}  // namespace camlane::api
