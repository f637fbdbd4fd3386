// A run's figures, its tables and its progress.

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/pipeline.hpp"

namespace camlane::pipeline {

void Pipeline::watch() {
  constexpr Nanos kProgressEvery = kSecond / 5;
  const RunOptions& options = run_.options;
  const auto logged = [&] {
    return from_seconds(topology()->config().section<log::Settings>().table_interval_s);
  };
  const auto interval = [&] { return logged() > 0 ? std::max(logged(), 10 * kMillisecond) : kSecond; };
  Nanos last_table = epoch_;
  Nanos stop_at = options.wall_time ? epoch_ + *options.wall_time : kNever;
  while (true) {
    const Nanos next_progress = options.show_progress ? now() + kProgressEvery : kNever;
    const Nanos next_table = last_table + interval();
    // At least once a second, since a reload may have shortened the interval.
    if (drained_.wait_until(std::min({next_table, stop_at, next_progress, now() + kSecond}))) break;
    const Nanos moment = now();
    if (options.show_progress) show_progress(moment - epoch_);
    if (moment >= stop_at) {
      request_stop();
      stop_at = kNever;
    }
    if (moment < next_table) continue;
    last_table = std::max(next_table, moment - interval());
    end_interval(moment - epoch_, logged() > 0 && options.log_tables);
  }
  if (options.show_progress) log::set_status_line("");
}

void Pipeline::end_interval(Nanos elapsed, bool logs) {
  std::unique_lock lock(recent_mutex_);
  const Report recent = recent_.emplace(read(Window::recent));
  lock.unlock();
  if (!logs) return;
  log::write(log::Level::info,
             fmt::format("{:.1f} fps at {:.1f} s\n{}", recent.fps, to_seconds(elapsed), to_tables(recent)),
             to_json(recent));
}

void Pipeline::show_progress(Nanos elapsed) const {
  double share = 1;
  const std::shared_ptr<const Topology> running = topology();
  for (const auto& feed : running->feeds()) {
    if (const auto& camera = feed->input().camera) share = std::min(share, camera->progress().value_or(0));
  }
  if (share <= 0) return;
  constexpr int kWidth = 30;
  const auto left = static_cast<long>(std::ceil(to_seconds(elapsed) * (1 - share) / share));
  log::set_status_line(fmt::format("[{:<{}}] {:3.0f}%, {}:{:02} left",
                                   std::string(static_cast<std::size_t>(share * kWidth), '#'), kWidth,
                                   100 * share, left / 60, left % 60));
}

Report Pipeline::read(Window window) {
  Report report = run_.meters->read(window);
  report.backend = device().info().backend;
  report.device = device().info().name;
  const std::lock_guard lock(topologies_mutex_);
  const auto megabytes = [&](Memory memory) {
    return static_cast<double>(topology_->bytes_in(memory)) / 1e6;
  };
  report.gpu_memory_mb = megabytes(Memory::device);
  report.host_memory_mb = megabytes(Memory::pinned) + megabytes(Memory::host);
  for (const auto& feed : topology_->feeds()) {
    if (feed->layout().kind != FeedKind::camera) continue;
    for (CameraReport& camera : report.cameras) {
      if (camera.name == feed->layout().name && camera.error.empty()) camera.error = feed->lane().fault();
    }
  }
  return report;
}

Report Pipeline::recent_report() {
  const std::lock_guard lock(recent_mutex_);
  return recent_ ? *recent_ : report();
}

}  // namespace camlane::pipeline
