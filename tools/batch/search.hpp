#pragma once

#include "tools/batch/input.hpp"

namespace camlane::tools {

/// The files and runs that were typed, and those below the folders that were, each once. Their order does not
/// depend on that of `typed`, so all shards agree on it. A batch's results in `folder` are never among them.
std::vector<BatchInput> find_inputs(const std::vector<std::string>& typed, const fs::path& folder);

}  // namespace camlane::tools
