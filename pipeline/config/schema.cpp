#include "pipeline/base/json.hpp"
#include "pipeline/config/catalog.hpp"

namespace camlane::pipeline {
namespace {

Json list_schema(const Json& item, int least, int most) {
  return {{"type", "array"}, {"items", item}, {"minItems", least}, {"maxItems", most}};
}

Json polygons_schema(const Json& coordinate) {
  const Json polygon = list_schema(list_schema(coordinate, 2, 2), 3, kMaxPolygonPoints);
  return {{"anyOf", {list_schema(polygon, 0, kMaxPolygons), polygon}}};
}

/// YAML reads a choice such as 90 as a number.
Json choices_schema(const std::vector<std::string>& choices) {
  Json schema = {{"type", "string"}, {"enum", choices}};
  for (const std::string& choice : choices) {
    if (!parse_number(choice)) continue;
    schema["type"] = {"string", "number"};
    schema["enum"].push_back(Json::parse(choice));
  }
  return schema;
}

Json schema_of(const ParamTable& table, bool with_required = true);

Json schema_of(const ParamSpec& spec) {
  using Kind = ParamSpec::Kind;
  const Json number = {{"type", spec.kind == Kind::integer ? "integer" : "number"},
                       {"minimum", spec.min},
                       {"maximum", spec.max}};
  Json schema = {{"type", "string"}};
  if (spec.kind == Kind::boolean) schema = {{"type", "boolean"}};
  if (spec.kind == Kind::integer || spec.kind == Kind::number) schema = number;
  if (spec.kind == Kind::choice) schema = choices_schema(spec.choices);
  if (spec.kind == Kind::names) schema = {{"type", {"string", "array"}}, {"items", {{"type", "string"}}}};
  if (spec.kind == Kind::numbers) schema = {{"anyOf", {number, {{"type", "array"}, {"items", number}}}}};
  if (spec.kind == Kind::polygons) schema = polygons_schema(number);
  if (spec.kind == Kind::map) schema = schema_of(spec.members);
  if (spec.kind == Kind::maps) schema = list_schema(schema_of(spec.members), 1, kMaxMapsInList);
  if (spec.kind == Kind::section) schema = Json::object();
  if (spec.kind == Kind::boolean || spec.kind == Kind::choice || schema.contains("minimum")) {
    schema = {{"anyOf", {schema, {{"type", "string"}, {"pattern", R"(\$\{.+\})"}}}}};
  }
  if (spec.kind == Kind::choice && !spec.members.empty()) schema["anyOf"].push_back(schema_of(spec.members));
  schema["description"] = spec.help;
  if (spec.default_value)
    std::visit([&](const auto& value) { schema["default"] = value; }, *spec.default_value);
  if (spec.default_value && spec.kind == Kind::integer) schema["default"] = schema["default"].get<int>();
  return schema;
}

Json schema_of(const ParamTable& table, bool with_required) {
  Json schema = {{"type", "object"}, {"properties", Json::object()}, {"additionalProperties", false}};
  for (const ParamSpec& spec : table) {
    schema["properties"][spec.name] = schema_of(spec);
    if (spec.is_required && with_required) schema["required"].push_back(spec.name);
  }
  return schema;
}

Json schema_of(const StageInfo& info) {
  Json schema = schema_of(common_stage_params());
  const Json own = schema_of(info.params, false);
  schema["description"] = info.summary;
  schema["properties"].update(own["properties"]);
  schema["properties"]["type"] = {{"const", info.type}, {"description", info.summary}};
  schema["properties"]["per_camera"].update({{"type", "object"}, {"additionalProperties", own}});
  return schema;
}

}  // namespace

std::string config_schema(const Catalog& catalog) {
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "camlane config"}};
  schema.update(schema_of(catalog.top_level()));
  schema["patternProperties"] = {{"^x-", Json::object()}};
  Json& keys = schema["properties"];
  for (const Section& section : catalog.sections) keys[section.key.name].update(schema_of(section.params));
  Json output = schema_of(catalog.outputs);
  output["type"] = {"object", "string", "null"};
  output["properties"]["uri"]["type"] = {"string", "null"};
  Json camera = schema_of(catalog.cameras);
  camera["type"] = {"object", "string"};
  Json stage = Json::array();
  for (const StageInfo& info : catalog.stages) {
    stage.push_back(schema_of(info));
    stage.push_back({{"const", info.type}});
  }
  keys["cameras"].update({{"type", "array"}, {"minItems", 1}, {"maxItems", kMaxCameras}, {"items", camera}});
  keys["stages"].update(
      {{"type", {"array", "null"}}, {"maxItems", kMaxStages}, {"items", {{"anyOf", stage}}}});
  keys["outputs"].update({{"type", {"array", "null"}}, {"maxItems", kMaxOutputs}, {"items", output}});
  return to_text(schema, 2);
}

}  // namespace camlane::pipeline
