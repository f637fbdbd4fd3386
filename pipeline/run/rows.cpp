#include "pipeline/run/rows.hpp"

#include "pipeline/plan/step_names.hpp"

namespace camlane::pipeline {
namespace {

// The decoder's is 0.
constexpr int kUploadRank = 1;
constexpr int kBeforeTheStagesRank = 2;

int rank_after_the_stages() { return rank_of_stage(kMaxStages); }

int rank_of_configured(StepId step, const Config& config) {
  const auto has_id = [&](const StageConfig& stage) { return stage.id == step.number; };
  const auto found = std::find_if(config.stages.begin(), config.stages.end(), has_id);
  return rank_of_stage(static_cast<int>(found - config.stages.begin()));
}

}  // namespace

/// Every other rank, which leaves room after each stage for the planner's steps.
int rank_of_stage(int index) { return kBeforeTheStagesRank + 2 * (index + 1); }

int rank_of_output(int index) { return rank_after_the_stages() + 2 + index; }

int rank_of_step(const Plan& plan, int step, std::optional<int> detected_by, const Config& config) {
  switch (plan.steps[step].id.kind) {
    case StepKind::stage: return rank_of_configured(plan.steps[step].id, config);
    case StepKind::upload: return kUploadRank;
    case StepKind::to_yuv: return rank_after_the_stages();
    case StepKind::download:
    case StepKind::preview: return rank_after_the_stages() + 1;
    default: break;
  }
  for (int earlier = step - 1; earlier >= 0; --earlier) {
    if (plan.steps[earlier].is_configured()) return rank_of_configured(plan.steps[earlier].id, config) + 1;
  }
  return detected_by ? rank_of_stage(*detected_by) + 1 : kBeforeTheStagesRank;
}

StageMeter& meter_of_stage(int index, const FeedContext& context, StepKind kind) {
  const Config& config = context.run.config;
  const StageConfig& stage = config.stages[index];
  const std::string type = kind == StepKind::stage ? stage.info.type : std::string(name_of(kind));
  return context.meters.step({kind, stage.id}, name_of({kind, stage.id}, config), type, rank_of_stage(index));
}

StageMeter& meter_of_output(int index, const FeedContext& context) {
  const OutputConfig& output = context.run.config.outputs[index];
  return context.meters.step({StepKind::output, output.id}, output.name, "output", rank_of_output(index));
}

}  // namespace camlane::pipeline
