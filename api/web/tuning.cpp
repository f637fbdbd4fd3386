#include "api/web/tuning.hpp"

#include "pipeline/base/secrets.hpp"

namespace camlane::api {
namespace {

using Kind = ParamSpec::Kind;

/// Always a list. It is empty for a parameter that has no value.
std::vector<double> numbers_in(const Params& params, const std::string& key, const ParamSpec& spec) {
  const std::optional<ParamValue> value =
      params.values().contains(key) ? params.values().at(key) : spec.default_value;
  if (!value) return {};
  if (spec.kind == Kind::numbers) return std::get<std::vector<double>>(*value);
  return {std::get<double>(*value)};
}

void add_numbers(const StageConfig& stage, const ParamTable& table, const std::string& prefix, Json& list) {
  for (const ParamSpec& spec : table) {
    const std::string key = prefix + spec.name;
    if (spec.kind == Kind::map) add_numbers(stage, spec.members, key + ".", list);
    if (spec.kind != Kind::integer && spec.kind != Kind::number && spec.kind != Kind::numbers) continue;
    const std::vector<double> values = numbers_in(stage.params, key, spec);
    std::vector<std::string> differing;
    for (const auto& [camera, params] : stage.per_camera) {
      if (numbers_in(params, key, spec) != values) differing.push_back(camera);
    }
    list.push_back({{"key", key},
                    {"help", spec.help},
                    {"min", spec.min},
                    {"max", spec.max},
                    {"is_whole", spec.kind == Kind::integer},
                    {"values", values},
                    {"differs_for", differing}});
  }
}

}  // namespace

Json tuning_of(const StageConfig& stage) {
  Json numbers = Json::array();
  add_numbers(stage, stage.info.params, "", numbers);
  return {{"stage", stage.name}, {"numbers", numbers}, {"yaml", redact("- " + to_yaml(stage.typed))}};
}

}  // namespace camlane::api
