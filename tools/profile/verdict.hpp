#pragma once

#include "pipeline/base/json.hpp"
#include "tools/profile/machine.hpp"
#include "tools/profile/overlap.hpp"

namespace camlane::tools {

/// Whether every camera is decoded in hardware, and that is what limits the run.
bool is_bound_by_hardware_decoders(const Report& report);

/// Those that fell short of their own rate when run flat out, each with both rates.
std::vector<std::string> cameras_too_slow(const Report& report);

/// What a profile has measured, and what follows from it.
struct Verdict {
  Report overlapped;
  Report serial;
  /// With more cameras, where the config's own may have left some of the GPU's decoders idle.
  std::optional<Report> crowded;
  std::optional<Overlap::Shares> hidden;
  MachineLimits limits;
  std::vector<std::string> notes;
  /// The capacity is a multiple of it.
  int cameras_in_rig = 1;

  [[nodiscard]] std::string text() const;
  /// The overlapped run's report, with a `profile` object added.
  [[nodiscard]] Json json() const;
};

}  // namespace camlane::tools
