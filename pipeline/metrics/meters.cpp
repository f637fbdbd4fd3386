#include "pipeline/metrics/meters.hpp"

#include <algorithm>
#include <fstream>

#include "pipeline/base/log.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::pipeline {
namespace {

/// Failures closer together than this are one spell.
constexpr Nanos kSpellGap = 10 * kSecond;
/// Monitors commonly ask every 10 to 30 seconds.
constexpr Nanos kLossShownFor = 30 * kSecond;

double cpu_seconds() {
  timespec time = {};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + to_seconds(time.tv_nsec);
}

/// From /proc, since getrusage also counts what the parent held before exec.
double peak_rss_mb() {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kilobytes) break;
  }
  return kilobytes / 1024;
}

double per_second(std::int64_t count, double seconds) {
  return seconds > 0 ? static_cast<double>(count) / seconds : 0;
}

}  // namespace

void StageMeter::add_source(const std::string& row) {
  const std::lock_guard lock(mutex_);
  if (row != row_.name && !contains(row_.from, row)) row_.from.push_back(row);
}

void StageMeter::clear_sources() {
  const std::lock_guard lock(mutex_);
  row_.from.clear();
}

void StageMeter::add(const FeedLabel& feed, std::int64_t frame, Nanos start, Nanos length, Nanos wait,
                     std::size_t bytes) {
  add_timed({row_.id, row_.name, {}, feed, frame, start, length}, wait, bytes, length);
}

void StageMeter::add_batched(const FeedLabel& feed, std::int64_t frame, Nanos start, Nanos length, Nanos wait,
                             int batch) {
  add_timed({row_.id, row_.name, {}, feed, frame, start, length}, wait, 0, length / batch);
}

void StageMeter::add_passed_over(int frames) {
  if (frames == 0) return;
  const std::lock_guard lock(mutex_);
  row_.frames += frames;
  tally_.update([&](Tally& tally) {
    tally.frames += frames;
    tally.timed += frames;
    tally.add_busy(0, 0);
  });
}

void StageMeter::add_timed(Span span, Nanos wait, std::size_t bytes, Nanos busy) {
  if (listener_) {
    span.stream = stream();
    listener_(span);
  }
  const std::lock_guard lock(mutex_);
  ++row_.frames;
  tally_.update([&](Tally& tally) {
    ++tally.frames;
    ++tally.timed;
    tally.bytes += static_cast<std::int64_t>(bytes);
    tally.add_busy(busy, worker_for(span.feed.id));
    tally.time.add(span.length);
    tally.wait.add(wait);
  });
}

void StageMeter::add_untimed(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  ++row_.frames;
  tally_.update([&](Tally& tally) {
    ++tally.frames;
    tally.bytes += static_cast<std::int64_t>(bytes);
  });
}

void StageMeter::add_for_viewer(Nanos length) {
  const std::lock_guard lock(mutex_);
  tally_.update([&](Tally& tally) { tally.for_viewers += length; });
}

void StageMeter::add_busy(Nanos length, FeedId feed) {
  const std::lock_guard lock(mutex_);
  tally_.update([&](Tally& tally) { tally.add_busy(length, worker_for(feed)); });
}

std::optional<int> StageMeter::stream() {
  const std::lock_guard lock(mutex_);
  return row_.stream;
}

void StageMeter::set_stream(int stream) {
  const std::lock_guard lock(mutex_);
  if (!row_.stream) row_.stream = stream;
}

void StageMeter::add_skew(Nanos skew) {
  add_end_to_end(skew);
  const std::lock_guard lock(mutex_);
  row_.skew_ms.emplace();
}

void StageMeter::add_end_to_end(Nanos time) {
  const std::lock_guard lock(mutex_);
  tally_.update([&](Tally& tally) { tally.spread.add(time); });
}

void StageMeter::drop(const char* reason, std::int64_t count) {
  const std::lock_guard lock(mutex_);
  row_.dropped[reason] += count;
}

StageMeter::Reading StageMeter::read(Window window, double seconds) {
  std::unique_lock lock(mutex_);
  StageReport row = row_;
  const Tally tally = tally_.read(window);
  lock.unlock();
  row.fps = per_second(tally.frames, seconds);
  row.bytes_per_s = per_second(tally.bytes, seconds);
  row.busy_for_viewers = per_second(tally.for_viewers, seconds) / kSecond;
  if (tally.timed > 0) {
    const double mean_busy = to_seconds(*std::max_element(tally.busy.begin(), tally.busy.end())) /
                             static_cast<double>(tally.timed);
    row.busy = std::min(1.0, mean_busy * row.fps);
  }
  row.time_ms = tally.time.percentiles();
  row.wait_ms = tally.wait.percentiles();
  if (row.skew_ms) row.skew_ms = tally.spread.percentiles();
  return {row, tally.spread.percentiles()};
}

void FrameToken::Forget::operator()(CameraMeter* meter) const {
  meter->edit([](CameraReport& row) { --row.in_flight; });
}

FrameToken CameraMeter::frame_received() {
  FrameToken token;
  token.meter_.reset(this);
  const std::lock_guard lock(mutex_);
  ++row_.frames_received;
  ++row_.in_flight;
  return token;
}

void CameraMeter::redeem(FrameToken& token) {
  if (token.meter_.release() != nullptr) --row_.in_flight;
}

void CameraMeter::drop(FrameToken token, const char* reason) {
  const std::lock_guard lock(mutex_);
  redeem(token);
  ++row_.dropped[reason];
}

void CameraMeter::drop_undecoded(std::int64_t frames, const char* reason) {
  const std::lock_guard lock(mutex_);
  row_.frames_received += frames;
  row_.dropped[reason] += frames;
}

void CameraMeter::frame_out(FrameToken token, Nanos moment, Nanos latency) {
  const std::lock_guard lock(mutex_);
  redeem(token);
  const Nanos gap = row_.frames_out > 0 ? moment - last_out_ : 0;
  row_.period_s = to_seconds(std::min(gap, last_gap_));
  last_gap_ = gap;
  last_out_ = moment;
  ++row_.frames_out;
  tally_.update([&](Tally& tally) {
    ++tally.frames;
    tally.latency.add(latency);
  });
}

CameraReport CameraMeter::read(Window window, double seconds) {
  const std::lock_guard lock(mutex_);
  CameraReport row = row_;
  const Tally tally = tally_.read(window);
  row.frames_in = row.frames_out + total_of(row.dropped);
  row.fps = per_second(tally.frames, seconds);
  row.latency_ms = tally.latency.percentiles();
  row.idle_s = to_seconds(now() - last_out_);
  row.error = redact(row.error);
  return row;
}

void RecordingMeter::add(std::int64_t frames) {
  const std::lock_guard lock(mutex_);
  row_.frames += frames;
}

void RecordingMeter::drop(const char* reason, std::int64_t frames) {
  const std::lock_guard lock(mutex_);
  row_.dropped[reason] += frames;
}

RecordingReport RecordingMeter::read() {
  const std::lock_guard lock(mutex_);
  return row_;
}

StageMeter& Meters::step(StepId id, const std::string& name, const std::string& type, int rank) {
  const std::lock_guard lock(mutex_);
  for (const Row& row : stages_) {
    if (row.meter->id() == id) return *row.meter;
  }
  auto meter = std::make_unique<StageMeter>(StageReport{.id = id, .name = name, .type = type}, listener_);
  return *stages_.emplace_back(Row{rank, changed_at_, std::move(meter)}).meter;
}

CameraMeter& Meters::add_camera(const std::string& name) {
  const std::lock_guard lock(mutex_);
  CameraRow& row = cameras_[name];
  if (!row.meter) row = {changed_at_, std::make_unique<CameraMeter>(name)};
  return *row.meter;
}

RecordingMeter& Meters::add_recording(const std::string& camera) {
  const std::lock_guard lock(mutex_);
  return recordings_.try_emplace(camera, camera).first->second;
}

void Meters::begin_change() {
  const std::lock_guard lock(mutex_);
  changed_at_ = now();
}

void Meters::show(ShownRows rows) {
  const std::lock_guard lock(mutex_);
  shown_ = std::move(rows);
  for (Row& row : stages_) {
    row.meter->clear_sources();
    if (shown_.steps.contains(row.meter->id())) row.rank = shown_.steps.at(row.meter->id()).rank;
  }
}

bool Meters::is_hidden(StepId step) const {
  const bool is_configured =
      step.kind == StepKind::stage || step.kind == StepKind::tensor || step.kind == StepKind::output;
  return is_configured && !shown_.steps.contains(step);
}

void Meters::forget_hidden_rows() {
  const std::lock_guard lock(mutex_);
  std::erase_if(stages_, [&](const Row& row) { return is_hidden(row.meter->id()); });
  std::erase_if(output_errors_, [&](const auto& entry) { return is_hidden(entry.first); });
  std::erase_if(cameras_, [&](const auto& entry) { return !contains(shown_.cameras, entry.first); });
}

void Meters::set_output_error(StepId output, FeedId feed, const std::string& error) {
  const std::lock_guard lock(mutex_);
  output_errors_[output][feed] = error;
}

void Meters::report_failure(const std::string& message, log::Level level) {
  constexpr std::size_t kMostKept = 100;
  log::write(level, message);
  const std::string safe = redact(message);
  const std::lock_guard lock(mutex_);
  if (errors_.size() < kMostKept && !contains(errors_, safe)) errors_.push_back(safe);
}

void Meters::report_failing(const std::string& part, const std::string& message) {
  std::unique_lock lock(mutex_);
  const Nanos before = std::exchange(last_failed_[part], now());
  lock.unlock();
  if (before == 0 || now() - before > kSpellGap) report_failure(part + ": " + message);
}

void Meters::note_failing(const std::string& part) {
  const std::lock_guard lock(mutex_);
  last_failed_[part] = now();
}

void Meters::report_loss(const std::string& part, const std::string& message, std::optional<StepId> output) {
  std::unique_lock lock(mutex_);
  const Nanos before = std::exchange(losses_[part], {message, output, now()}).moment;
  lock.unlock();
  if (before == 0 || now() - before > kSpellGap) report_failure(part + ": " + message);
}

void Meters::note_frame_in(Nanos moment) {
  if (first_in_.load(std::memory_order_relaxed) != 0) return;
  const std::lock_guard lock(mutex_);
  if (first_in_ != 0) return;
  first_in_ = moment;
  std::fill(starts_.begin(), starts_.end(), WindowStart{moment, cpu_seconds()});
}

void Meters::finish() {
  const std::lock_guard lock(mutex_);
  cpu_at_end_ = cpu_seconds();
}

void Meters::read_cameras(Window window, Nanos end, Report& report) {
  for (const std::string& name : shown_.cameras) {
    const CameraRow& row = cameras_.at(name);
    report.cameras.push_back(row.meter->read(window, std::min(report.wall_s, to_seconds(end - row.added))));
    report.fps += report.cameras.back().fps;
    if (recordings_.contains(name)) report.recordings.push_back(recordings_.at(name).read());
  }
}

void Meters::read_steps(Window window, Nanos end, Report& report) {
  std::stable_sort(stages_.begin(), stages_.end(),
                   [](const Row& a, const Row& b) { return a.rank < b.rank; });
  double busiest = -1;
  for (const Row& row : stages_) {
    const StepId id = row.meter->id();
    if (is_hidden(id)) continue;
    auto [stage, end_to_end] = row.meter->read(window, std::min(report.wall_s, to_seconds(end - row.added)));
    if (shown_.steps.contains(id)) stage.name = shown_.steps.at(id).name;
    report.stages.push_back(stage);
    // Watching a run must not change its bottleneck.
    if (id.kind == StepKind::preview) continue;
    if (stage.busy > busiest) report.bottleneck = stage.name;
    busiest = std::max(busiest, stage.busy);
    if (id.kind != StepKind::output) continue;
    report.outputs.push_back({stage.name, redact(shown_.steps.at(id).uri), stage.frames, stage.dropped,
                              end_to_end, redact(error_of(id))});
  }
}

std::string Meters::error_of(StepId output) const {
  std::string shown;
  for (const auto& [part, loss] : losses_) {
    if (loss.output == output && now() - loss.moment < kLossShownFor) shown = loss.message;
  }
  if (!output_errors_.contains(output)) return shown;
  for (const auto& [feed, error] : output_errors_.at(output)) {
    if (!error.empty() && shown_.steps.at(output).feeds.contains(feed)) shown = error;
  }
  return shown;
}

Report Meters::read(Window window) {
  Report report;
  report.peak_rss_mb = peak_rss_mb();
  const std::lock_guard lock(mutex_);
  const Nanos end = cpu_at_end_ ? std::max(last_out_.load(), first_in_.load()) : now();
  const double cpu = cpu_at_end_.value_or(cpu_seconds());
  if (first_in_ != 0) {
    report.startup_s = to_seconds(first_in_ - launched_);
    report.wall_s = to_seconds(end - starts_[window].moment);
    report.cpu_s = cpu - starts_[window].cpu_s;
    if (window != Window::run) starts_[window] = {end, cpu};
  }
  read_cameras(window, end, report);
  read_steps(window, end, report);
  report.errors = errors_;
  for (const auto& [part, moment] : last_failed_) {
    if (now() - moment < kSpellGap) report.failing.push_back(part);
  }
  for (const auto& [part, loss] : losses_) {
    if (!loss.output && now() - loss.moment < kLossShownFor && !contains(report.failing, part))
      report.failing.push_back(part);
  }
  return report;
}

}  // namespace camlane::pipeline
