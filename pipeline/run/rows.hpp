#pragma once

#include "pipeline/plan/plan.hpp"
#include "pipeline/run/feed_context.hpp"

// The rows of the stage table. They are ranked in the order that frames pass them, whichever feed's plan came
// first.
namespace camlane::pipeline {

/// Of the stage at that place in the config.
int rank_of_stage(int index);
int rank_of_output(int index);
/// `detected_by` is that of the plan's feed.
int rank_of_step(const Plan& plan, int step, std::optional<int> detected_by, const Config& config);

/// The meter of the stage at that place in the config, or of its tensor.
StageMeter& meter_of_stage(int index, const FeedContext& context, StepKind kind = StepKind::stage);
/// The meter of the output at that place in the config.
StageMeter& meter_of_output(int index, const FeedContext& context);

}  // namespace camlane::pipeline
