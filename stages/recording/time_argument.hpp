#pragma once

#include "stages/recording/run_clock.hpp"

namespace camlane::stages {

/// What `--from` and `--to` take.
struct TimeArgument {
  /// UTC, or else 0 or less from the newest frame.
  Nanos time = 0;
  bool is_relative = false;
};

/// ISO 8601, with or without its dashes and colons, and local time if it has no offset; or seconds before the
/// newest frame, as in -20. Refuses anything else in the name of `flag`.
TimeArgument parse_time(std::string_view text, const std::string& flag);

}  // namespace camlane::stages
