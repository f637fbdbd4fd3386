#pragma once

#include "api/session.hpp"
#include "pipeline/base/json.hpp"

namespace camlane::api {

/// A stage's numbers with their ranges and values, and its entry for the config as it now runs.
Json tuning_of(const StageConfig& stage);

}  // namespace camlane::api
