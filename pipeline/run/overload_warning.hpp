#pragma once

#include <utility>

#include "pipeline/base/clock.hpp"
#include "pipeline/base/log.hpp"

namespace camlane::pipeline {

/// Says that a live queue overflows, once in each spell of drops. For one thread at a time.
class OverloadWarning {
 public:
  /// Returns whether the warning is now due.
  [[nodiscard]] bool note_drop(Nanos time) {
    if (time - std::exchange(last_drop_, time) > kQuietAfterSpell) drops_ = 0;
    return ++drops_ == kDropsBeforeWarning;
  }

  /// `title` names whose queue it is.
  static void give(const std::string& title) {
    log::warn(
        "{} has dropped {} frames, since they come faster than they are taken; the report counts them as "
        "queue_full",
        title, kDropsBeforeWarning);
  }

 private:
  static constexpr int kDropsBeforeWarning = 30;
  static constexpr Nanos kQuietAfterSpell = 60 * kSecond;

  std::int64_t drops_ = 0;
  Nanos last_drop_ = 0;
};

}  // namespace camlane::pipeline
