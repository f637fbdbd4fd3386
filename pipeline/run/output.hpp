#pragma once

#include "pipeline/base/queue.hpp"
#include "pipeline/metrics/meters.hpp"
#include "pipeline/run/overload_warning.hpp"
#include "pipeline/run/part_thread.hpp"
#include "pipeline/run/rate_limiter.hpp"
#include "pipeline/sink.hpp"

namespace camlane::pipeline {

/// One feed's sink, behind a queue. On a live feed it drops its own oldest frames, and retries after a
/// failure.
class Output final : public Consumer {
 public:
  Output(std::unique_ptr<Sink> sink, std::optional<double> fps, FeedLabel feed, bool live, StageMeter& meter,
         Meters& meters);

  [[nodiscard]] StageMeter& meter() const { return meter_; }

  [[nodiscard]] const PartThread& thread() const { return thread_; }

  /// Opens its sink, unless that is open.
  void open() {
    if (!std::exchange(is_open_, true)) sink_->open();
  }
  /// Its sink is first called once all of `after` are raised. The thread ends with the feed, once the sink is
  /// finished. An instant sink has none.
  void start(const Launch& launch, std::vector<SharedFlag> after);
  void start_stop_deadline() { deadline_.start(); }

  [[nodiscard]] FrameRequirements requirements() const override;
  bool wants(const FrameInfo& info) override;
  [[nodiscard]] bool has_given_up() const override { return has_given_up_; }
  void deliver(std::span<const Frame> frames) override;
  void camera_lost() override { lost_at_ = now(); }
  void feed_ended(bool failed) override;

 private:
  struct Queued {
    Frame frame;
    Nanos since = 0;
  };

  [[nodiscard]] std::string title() const;
  [[nodiscard]] int capacity() const;
  void run();
  void write(const Frame& frame, Nanos queued_since);
  void report_any_loss();
  bool attempt(const std::function<void()>& action);

  std::unique_ptr<Sink> sink_;
  std::optional<RateLimiter> rate_;
  FeedLabel feed_;
  bool live_;
  bool needs_pixels_;
  bool is_open_ = false;
  StageMeter& meter_;
  Meters& meters_;
  Queue<Queued> queue_;
  StopDeadline deadline_;
  std::atomic<Nanos> lost_at_ = 0;
  std::atomic<Nanos> writing_since_ = 0;
  std::atomic<bool> stalled_ = false;
  OverloadWarning overload_;
  std::atomic<bool> has_given_up_ = false;
  std::string failure_;
  Nanos retry_at_ = 0;
  PartThread thread_;
};

}  // namespace camlane::pipeline
