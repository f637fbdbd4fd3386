#pragma once

#include "pipeline/base/json.hpp"
#include "tools/profile/machine.hpp"
#include "tools/profile/overlap.hpp"

namespace camlane::tools {

/// What a profile has measured, and what follows from it.
struct Verdict {
  Report overlapped;
  Report serial;
  std::optional<Overlap::Shares> hidden;
  MachineLimits limits;
  std::vector<std::string> notes;

  [[nodiscard]] std::string text() const;
  /// The overlapped run's report, with a `profile` object added.
  [[nodiscard]] Json json() const;
};

}  // namespace camlane::tools
