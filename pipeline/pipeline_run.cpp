#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/base/parallel.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/run/camera.hpp"
#include "pipeline/run/lane.hpp"
#include "pipeline/run/output.hpp"

namespace camlane::pipeline {

void Pipeline::start() {
  // A file that is joined with a live camera has to keep its pace.
  std::vector<bool> paced(lanes_.size(), options_.realtime);
  for (auto feed = static_cast<int>(lanes_.size()) - 1; feed >= 0; --feed) {
    for (const Point point : graph_.feeds()[feed].joined)
      paced[point.feed] = paced[point.feed] || paced[feed] || is_live(feed);
  }
  device_->bind_thread();
  for (const auto& lane : lanes_) lane->allocate();
  const std::vector<std::string> failures = in_parallel(cameras_.size(), [&](std::size_t i) {
    Lane& lane = *lanes_[i];
    cameras_[i]->prepare(in_flight(lane.is_live()), {options_.frames, options_.media_time, paced[i]},
                         [&lane] { lane.tell_camera_lost(); });
  });
  if (!failures.empty()) throw Refusal(join(failures, "\n"));
  epoch_ = now();
  supervisor_ = std::thread([this] {
    Flag drained;
    std::thread watcher([&] { watch(drained); });
    run_to_the_end();
    meters_.finish();
    drained.raise();
    watcher.join();
    finished_.raise();
  });
}

void Pipeline::run_to_the_end() {
  std::vector<std::function<void()>> jobs;
  for (const PlacedOutput& placed : outputs_) {
    if (!placed.output->sink().is_instant()) jobs.emplace_back([&] { placed.output->run(); });
  }
  for (const auto& lane : lanes_) jobs.emplace_back([&] { lane->run(); });
  for (const auto& camera : cameras_) jobs.emplace_back([&] { camera->run(epoch_); });
  for (const std::string& failure : in_parallel(jobs.size(), [&](std::size_t i) { jobs[i](); }))
    meters_.report_failure(failure);
}

void Pipeline::request_stop() {
  for (const auto& camera : cameras_) camera->request_stop();
  for (const PlacedOutput& placed : outputs_) placed.output->start_stop_deadline();
}

void Pipeline::watch(const Flag& drained) {
  constexpr Nanos kProgressEvery = kSecond / 5;
  const Nanos logged = from_seconds(config_.section<log::Settings>().table_interval_s);
  const Nanos interval = logged > 0 ? std::max(logged, 10 * kMillisecond) : kSecond;
  Nanos next_table = epoch_ + interval;
  Nanos stop_at = options_.wall_time ? epoch_ + *options_.wall_time : std::numeric_limits<Nanos>::max();
  while (!drained.wait_until(
      std::min({next_table, stop_at, options_.show_progress ? now() + kProgressEvery : stop_at}))) {
    const Nanos moment = now();
    if (options_.show_progress) show_progress(moment - epoch_);
    if (moment >= stop_at) {
      request_stop();
      stop_at = std::numeric_limits<Nanos>::max();
    }
    if (moment < next_table) continue;
    next_table = std::max(next_table + interval, moment);
    Report recent = read(Window::recent);
    if (logged > 0 && options_.log_tables) {
      log::write(log::Level::info,
                 fmt::format("{:.1f} fps at {:.1f} s\n{}", recent.fps, to_seconds(moment - epoch_),
                             to_tables(recent)),
                 to_json(recent));
    }
    const std::lock_guard lock(recent_mutex_);
    recent_ = std::move(recent);
  }
  if (options_.show_progress) log::set_status_line("");
}

void Pipeline::show_progress(Nanos elapsed) const {
  double share = 1;
  for (const auto& camera : cameras_) share = std::min(share, camera->progress().value_or(0));
  if (share <= 0) return;
  constexpr int kWidth = 30;
  const auto left = static_cast<long>(std::ceil(to_seconds(elapsed) * (1 - share) / share));
  log::set_status_line(fmt::format("[{:<{}}] {:3.0f}%, {}:{:02} left",
                                   std::string(static_cast<std::size_t>(share * kWidth), '#'), kWidth,
                                   100 * share, left / 60, left % 60));
}

Report Pipeline::read(Window window) {
  Report report = meters_.read(window);
  report.backend = device_->info().backend;
  report.device = device_->info().name;
  report.gpu_memory_mb = static_cast<double>(bytes_in(Memory::device)) / 1e6;
  report.host_memory_mb = static_cast<double>(bytes_in(Memory::pinned) + bytes_in(Memory::host)) / 1e6;
  return report;
}

Report Pipeline::recent_report() {
  const std::lock_guard lock(recent_mutex_);
  return recent_ ? *recent_ : report();
}

}  // namespace camlane::pipeline
