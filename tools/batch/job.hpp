#pragma once

#include "tools/batch/batch_config.hpp"
#include "tools/batch/progress.hpp"

namespace camlane::tools {

/// Replays one input on the caller's thread, with its outputs and report.json in `folder`. Returns how many
/// frames it had, or none if it was interrupted. Throws its first failure.
std::optional<std::int64_t> replay_input(const BatchInput& input, const BatchConfig& config,
                                         const std::shared_ptr<Device>& device, const fs::path& folder,
                                         BatchProgress& progress);

}  // namespace camlane::tools
