#include "pipeline/run/identities.hpp"

#include <algorithm>

namespace camlane::pipeline {

FeedIdentity& Identities::of_feed(const std::string& key) {
  const auto [entry, added] = feeds_.try_emplace(key);
  if (added) entry->second.id = static_cast<FeedId>(feeds_.size()) - 1;
  return entry->second;
}

void Identities::assign(Config& next, const Config* running) {
  const Config none;
  const Config& before = running != nullptr ? *running : none;
  for (StageConfig& stage : next.stages) {
    const auto earlier =
        std::find_if(before.stages.begin(), before.stages.end(), [&](const StageConfig& other) {
          return other.name == stage.name && other.info.type == stage.info.type;
        });
    stage.id = earlier != before.stages.end() ? earlier->id : stages_++;
  }
  assign_outputs(next.outputs, before.outputs);
}

/// An output that is given no name is named by its place, so its URI says more about which one it is.
void Identities::assign_outputs(std::vector<OutputConfig>& next, std::vector<OutputConfig> unmatched) {
  constexpr int kNone = -1;
  struct Same {
    bool uri = false;
    bool name = false;
  };
  const auto match = [&](Same same) {
    for (OutputConfig& output : next) {
      const auto earlier = std::find_if(unmatched.begin(), unmatched.end(), [&](const OutputConfig& other) {
        return (!same.uri || other.uri == output.uri) && (!same.name || other.name == output.name);
      });
      if (output.id != kNone || earlier == unmatched.end()) continue;
      output.id = earlier->id;
      unmatched.erase(earlier);
    }
  };
  for (OutputConfig& output : next) output.id = kNone;
  match({.uri = true, .name = true});
  match({.uri = true});
  match({.name = true});
  for (OutputConfig& output : next) {
    if (output.id == kNone) output.id = outputs_++;
  }
}

}  // namespace camlane::pipeline
