#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "pipeline/base/clock.hpp"

namespace camlane::pipeline {

/// Writes text on a thread of its own, so that a stalled pipe or disk holds up nobody else. Any thread may
/// call it.
class BackgroundWriter {
 public:
  /// Is told how many records have been lost so far. It throws if it fails. A thread that is stuck in it is
  /// left behind, so it must own all that it uses.
  using Write = std::function<void(const std::string& text, std::int64_t lost)>;
  /// Whether to stop waiting for a write that has taken this long. It is asked several times a second.
  using GivesUp = std::function<bool(Nanos stalled_for)>;

  BackgroundWriter(std::size_t most_bytes, Write write);
  /// What is still queued is lost; `drain` first.
  ~BackgroundWriter();
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;

  /// Never waits: the oldest text makes room, so the last words always stay. `records` is what it counts as.
  void add(std::string text, std::int64_t records = 1);
  /// For callers that must lose nothing, before `add`. Returns false if it gave up.
  bool wait_for_room(const GivesUp& gives_up);
  /// Waits until all is written or has failed. Returns false if it gave up.
  bool drain(const GivesUp& gives_up);

  /// Records that made room for newer ones, or whose write failed.
  [[nodiscard]] std::int64_t lost() const;
  /// Those, and the ones that still wait.
  [[nodiscard]] std::int64_t unwritten() const;
  /// Why the last write that failed did. Empty if none has.
  [[nodiscard]] std::string failure() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::thread thread_;
};

}  // namespace camlane::pipeline
