#include "pipeline/config/catalog.hpp"
#include "stages/rig/rig_tables.hpp"
#include "tools/cli/commands.hpp"

namespace camlane::tools {
namespace {

std::string as_text(const StageInfo& stage) {
  std::string text = fmt::format("{}: {}\n", stage.type, stage.summary);
  for (const ParamSpec& spec : stage.params) {
    const std::string usual =
        spec.default_text().empty() ? "" : (spec.is_required ? "; " : "; default ") + spec.default_text();
    text += fmt::format("  {} ({}{})\n      {}\n", spec.name, spec.expects(), usual, spec.help);
  }
  return text;
}

std::string row_of(const std::string& prefix, const ParamSpec& spec) {
  return fmt::format("| `{}{}` | {} | {} | {} |\n", prefix, spec.name, spec.expects(), spec.default_text(),
                     spec.help);
}

std::string as_markdown(const std::string& heading, const std::string& summary, const ParamTable& table) {
  std::string text = "\n" + heading + "\n" + (summary.empty() ? "" : "\n" + summary + "\n");
  if (!table.empty()) text += "\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
  for (const ParamSpec& spec : table) {
    text += row_of("", spec);
    for (const ParamSpec& member : spec.members) text += row_of(spec.name + ".", member);
  }
  return text;
}

std::string reference_page() {
  std::string page =
      "# Reference\n\nEvery key of a config and a rig file. `camlane stages --markdown` writes this page "
      "from the tables that\ncamlane checks files against.\n";
  const Catalog catalog = full_catalog();
  page += as_markdown("## Config", "", catalog.top_level());
  page += as_markdown("### `cameras`", "", catalog.cameras);
  page += as_markdown("### `outputs`", "", catalog.outputs);
  for (const Section& section : catalog.sections)
    page += as_markdown("### `" + section.key.name + "`", "", section.params);
  page += as_markdown("## Stages", "Every stage takes these keys.", common_stage_params());
  for (const StageInfo& stage : catalog.stages)
    page += as_markdown("### `" + stage.type + "`", stage.summary, stage.params);
  page += as_markdown("## Rig file", "", stages::rig_params());
  page += as_markdown("### A rig's `vehicle`", "", stages::vehicle_params());
  page += as_markdown("### A rig's `cameras`", "", stages::rig_camera_params());
  page += as_markdown("### A rig's `ground_points`", "", stages::ground_point_params());
  return page;
}

}  // namespace

int stages_command(const std::string& type, bool markdown) {
  std::vector<std::string> known;
  std::vector<std::string> texts;
  const Catalog catalog = full_catalog();
  for (const StageInfo& stage : catalog.stages) {
    known.push_back(stage.type);
    if (type.empty() || lower(type) == stage.type) texts.push_back(as_text(stage));
  }
  if (texts.empty()) refuse("unknown stage type \"{}\"{}", type, suggest(type, known));
  print(markdown ? reference_page() : join(texts, "\n"));
  return 0;
}

}  // namespace camlane::tools
