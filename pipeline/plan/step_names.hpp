#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/ids.hpp"

namespace camlane::pipeline {

/// The step's name in tables, reports and traces. No two ids have the same: where the user has taken the name
/// of one of the planner's steps, that step gets a number.
std::string name_of(StepId step, const Config& config);

}  // namespace camlane::pipeline
