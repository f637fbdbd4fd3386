#include "api/control.hpp"

#include "pipeline/config/changes.hpp"
#include "stages/built_ins.hpp"

namespace camlane::api {

namespace log = pipeline::log;

pipeline::Changes Control::reload() {
  try {
    pipeline::Changes changes = pipeline_.reload();
    log::info("reloaded the config: {}",
              changes.empty() ? "nothing has changed" : pipeline::join(changes, "; "));
    return changes;
  } catch (const std::exception& error) {
    log::error("the reload is refused, and the run goes on unchanged: {}", error.what());
    throw;
  }
}

pipeline::Changes Control::edit(const std::vector<pipeline::StageEdit>& edits) {
  pipeline::Changes changes = pipeline_.edit(edits);
  // Such a parameter may be set for every frame.
  if (pipeline::are_tunable(edits, pipeline_.topology()->config())) return changes;
  std::vector<std::string> keys;
  keys.reserve(edits.size());
  for (const pipeline::StageEdit& edit : edits) keys.push_back(edit.key);
  if (!changes.empty()) log::info("set {}: {}", pipeline::join(keys), pipeline::join(changes, "; "));
  return changes;
}

std::filesystem::path Control::save_incident(std::optional<double> before_s, std::optional<double> after_s) {
  return dynamic_cast<stages::BuiltInFactory&>(factory_).save_incident(before_s, after_s);
}

}  // namespace camlane::api
