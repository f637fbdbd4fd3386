#pragma once

#include "pipeline/base/log.hpp"

namespace camlane::pipeline {

/// Says once that a live queue overflows, when that is more than a hiccup. For one thread at a time.
class OverloadWarning {
 public:
  /// `title()` names whose queue it is.
  template <class Title>
  void note_drop(const Title& title) {
    if (++drops_ != kDropsBeforeWarning) return;
    log::warn(
        "{} has dropped {} frames, since the pipeline cannot keep up; the report counts them as queue_full",
        title(), drops_);
  }

 private:
  static constexpr int kDropsBeforeWarning = 30;

  std::int64_t drops_ = 0;
};

}  // namespace camlane::pipeline
