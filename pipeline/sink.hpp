#pragma once

#include "pipeline/consumer.hpp"

namespace camlane::pipeline {

/// Once the run is ending, and not before, an output has a few seconds to make progress. Copies share their
/// state.
class StopDeadline {
 public:
  void start() const { *ending_ = true; }

  [[nodiscard]] bool has_started() const { return *ending_; }
  /// Throws if the run is ending and nothing has moved since `last_progress`.
  void check(Nanos last_progress) const;

 private:
  std::shared_ptr<std::atomic<bool>> ending_ = std::make_shared<std::atomic<bool>>(false);
};

/// One feed's output. After `open`, it is used on a thread of its own.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Before planning, and not for `check`: picks an encoder, takes a port. Refuses what cannot work.
  virtual void open() {}
  /// The quota is the pipeline's to set.
  [[nodiscard]] virtual FrameRequirements requirements() const = 0;
  /// The elements in use, for `doctor`.
  [[nodiscard]] virtual std::string chain() const { return ""; }
  /// Whether it takes no time at all, and so needs no thread.
  [[nodiscard]] virtual bool is_instant() const { return false; }
  /// It is given only the frames whose number is a multiple of this.
  [[nodiscard]] virtual int every() const { return 1; }
  /// Whether it is of use after a failure. A stream that broke off inside a frame is not.
  [[nodiscard]] virtual bool can_start_afresh() const { return true; }
  /// Keeps no lease. If it throws in a live run, it is called again later and starts afresh.
  virtual void write(const Frame& frame, const StopDeadline& deadline) = 0;
  /// A live camera has gone, so a screen should stop showing its last picture.
  [[nodiscard]] virtual bool shows_outages() const { return false; }
  virtual void show_outage(const StopDeadline& /*deadline*/) {}
  /// What it had written and is gone or in doubt, as when its folder was deleted; empty if nothing, or if it
  /// has told of it. It is asked before each frame, while none come, and after `finish`, and goes on by
  /// itself.
  virtual std::string find_loss() { return ""; }
  virtual void finish(const StopDeadline& /*deadline*/) {}
};

}  // namespace camlane::pipeline
