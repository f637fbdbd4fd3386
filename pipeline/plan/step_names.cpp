#include "pipeline/plan/step_names.hpp"

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {
namespace {

bool is_taken(const std::string& name, const Config& config) {
  const auto has_it = [&](const auto& entry) { return entry.name == name; };
  return std::any_of(config.stages.begin(), config.stages.end(), has_it) ||
         std::any_of(config.outputs.begin(), config.outputs.end(), has_it);
}

template <class Entry>
const std::string& name_by_id(const std::vector<Entry>& entries, int id) {
  for (const Entry& entry : entries) {
    if (entry.id == id) return entry.name;
  }
  throw std::logic_error("the config has no such stage or output");
}

}  // namespace

std::string name_of(StepId step, const Config& config) {
  if (step.kind == StepKind::stage) return name_by_id(config.stages, step.number);
  if (step.kind == StepKind::output) return name_by_id(config.outputs, step.number);
  std::string usual(name_of(step.kind));
  if (step.kind == StepKind::tensor) usual = name_by_id(config.stages, step.number) + "-" + usual;
  std::string name = usual;
  for (int count = 2; is_taken(name, config); ++count) name = fmt::format("{}-{}", usual, count);
  return name;
}

}  // namespace camlane::pipeline
