#include "pipeline/config/changes.hpp"

#include <algorithm>
#include <set>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/config/overrides.hpp"

namespace camlane::pipeline {
namespace {

std::vector<std::string> differing_keys(const ParamValues& one, const ParamValues& other) {
  std::set<std::string> keys;
  for (const auto& [key, value] : one) {
    if (!other.contains(key) || other.at(key) != value) keys.insert(key);
  }
  for (const auto& [key, value] : other) {
    if (!one.contains(key)) keys.insert(key);
  }
  return {keys.begin(), keys.end()};
}

/// Without the keys that only say where it stands.
ParamValues own_values(const Params& params) {
  ParamValues values = params.values();
  for (const char* key : {"name", "type", "from", "cameras"}) values.erase(key);
  return values;
}

ParamValues values_of_section(const Config& config, const std::string& name) {
  return config.section_values.contains(name) ? config.section_values.at(name) : ParamValues();
}

/// Those that a run takes up as it goes.
bool is_live_key(const std::string& section, const std::string& key) {
  return section == "sync" || (section == "log" && (key == "level" || key == "interval"));
}

[[noreturn]] void refuse_for_restart(const fs::path& file, const std::vector<std::string>& keys) {
  refuse("{}: a change to \"{}\" needs a restart", file.string(), join(keys, "\" and \""));
}

void require_no_restart(const Config& running, const Config& next) {
  std::vector<std::string> keys;
  if (next.backend != running.backend) keys.emplace_back("backend");
  if (next.gpu != running.gpu) keys.emplace_back("gpu");
  if (next.streams != running.streams) keys.emplace_back("streams");
  if (next.transfers != running.transfers) keys.emplace_back("transfers");
  if (next.plugins != running.plugins) keys.emplace_back("plugins");
  for (const Section& section : running.origin->catalog.sections) {
    const std::string& name = section.key.name;
    const bool comes_or_goes = next.section_values.contains(name) != running.section_values.contains(name);
    // Such a section turns something on just by being there.
    if (comes_or_goes && section.key.in_replay != InReplay::kept) {
      keys.push_back(name);
      continue;
    }
    for (const std::string& key :
         differing_keys(values_of_section(running, name), values_of_section(next, name))) {
      if (!is_live_key(name, key)) keys.push_back(fmt::format("{}.{}", name, key));
    }
  }
  if (!keys.empty()) refuse_for_restart(running.file, keys);
}

Config read_successor(const Config& running, ConfigOrigin origin) {
  // The catalog has the running plugins' stages already, and no other library is to be opened.
  origin.catalog.add_plugins = [file = running.file, loaded = running.plugins](
                                   const std::vector<PluginConfig>& listed, Catalog& /*catalog*/) {
    const auto is_named = [](const PluginConfig& plugin, const std::string& name) {
      return plugin.name == name;
    };
    if (!std::equal(listed.begin(), listed.end(), loaded.begin(), loaded.end(), is_named))
      refuse_for_restart(file, {"plugins"});
  };
  Config next = read_config(std::move(origin), running.file);
  require_no_restart(running, next);
  // A command may have added structs of its own.
  Params sections = running.sections;
  sections.edit<SyncParams>() = next.section<SyncParams>();
  sections.edit<log::Settings>() = next.section<log::Settings>();
  next.sections = std::move(sections);
  return next;
}

/// One that reads whatever stands before it has not changed when that has.
template <class Entry>
bool reads_the_same(const Entry& one, const Entry& other) {
  const bool names_a_source = one.params.values().contains("from") || other.params.values().contains("from");
  return one.cameras == other.cameras && (!names_a_source || one.from == other.from);
}

bool is_same_in_all(const StageConfig& one, const StageConfig& other) {
  const auto is_same_for = [&](const auto& entry) { return is_same_stage(one, other, entry.first); };
  return is_same_stage(one, other, "") && reads_the_same(one, other) &&
         std::all_of(one.per_camera.begin(), one.per_camera.end(), is_same_for) &&
         std::all_of(other.per_camera.begin(), other.per_camera.end(), is_same_for);
}

template <class Entry>
std::string title_of(const char* kind, const Entry& entry) {
  return fmt::format("{} \"{}\"", kind, entry.name);
}

/// Its name may be only its place in the list.
std::string title_of(const char* kind, const OutputConfig& output) {
  return fmt::format("{} \"{}\" ({})", kind, output.name, redact(output.uri));
}

template <class Entry, class Key, class IsSame>
void list_entries(const char* kind, const std::vector<Entry>& before, const std::vector<Entry>& after,
                  Key Entry::*key, const IsSame& is_same, std::vector<std::string>& lines) {
  const auto find = [&](const std::vector<Entry>& entries, const Entry& wanted) {
    return std::find_if(entries.begin(), entries.end(),
                        [&](const Entry& entry) { return entry.*key == wanted.*key; });
  };
  for (const Entry& entry : before) {
    if (find(after, entry) == after.end()) lines.push_back("removed " + title_of(kind, entry));
  }
  std::vector<std::ptrdiff_t> places;
  for (const Entry& entry : after) {
    const auto earlier = find(before, entry);
    if (earlier != before.end()) places.push_back(earlier - before.begin());
    if (earlier != before.end() && is_same(*earlier, entry)) continue;
    lines.push_back((earlier == before.end() ? "added " : "changed ") + title_of(kind, entry));
  }
  if (!std::is_sorted(places.begin(), places.end()))
    lines.push_back(fmt::format("changed the order of the {}s", kind));
}

}  // namespace

Config reread(const Config& running) {
  ConfigOrigin origin = *running.origin;
  if (!origin.is_from_file) refuse("this config was given as text, so there is no file to read again");
  const fs::path file = origin.overrides.working_folder / running.file;
  if (std::error_code error; fs::is_other(file, error))
    refuse("{} is a pipe or a device, so it cannot be read again", running.file.string());
  origin.text = read_text_file(file, "config");
  origin.overrides.edits.clear();
  return read_successor(running, std::move(origin));
}

Config edited(const Config& running, const std::vector<StageEdit>& edits) {
  ConfigOrigin origin = *running.origin;
  for (const StageEdit& edit : edits) {
    param_named(edit.key, stage_named(edit.stage, running));
    add_edit(origin.overrides.edits, edit);
  }
  try {
    return read_successor(running, std::move(origin));
  } catch (const Refusal& refusal) {
    // A value that stands in no file is taken for a --set's.
    std::string cause = refusal.what();
    replace_all(cause, "command line: ", "");
    throw Refusal(cause);
  }
}

void add_edit(std::vector<StageEdit>& edits, const StageEdit& edit) {
  std::erase_if(edits, [&](const StageEdit& earlier) {
    return earlier.stage == edit.stage && earlier.camera == edit.camera && earlier.key == edit.key;
  });
  edits.push_back(edit);
}

bool are_tunable(const std::vector<StageEdit>& edits, const Config& config) {
  return std::all_of(edits.begin(), edits.end(), [&](const StageEdit& edit) {
    return param_named(edit.key, stage_named(edit.stage, config)).is_tunable;
  });
}

Config tuned(const Config& running, const std::vector<StageEdit>& edits) {
  Config read = edited(running, edits);
  Config next = running;
  next.origin = read.origin;
  for (std::size_t i = 0; i < next.stages.size(); ++i) {
    next.stages[i].params = std::move(read.stages[i].params);
    next.stages[i].per_camera = std::move(read.stages[i].per_camera);
    next.stages[i].typed = std::move(read.stages[i].typed);
  }
  return next;
}

const StageConfig& stage_named(const std::string& name, const Config& config) {
  std::vector<std::string> known;
  for (const StageConfig& stage : config.stages) {
    if (stage.name == name) return stage;
    known.push_back(stage.name);
  }
  refuse("there is no stage \"{}\"{}", name, suggest(name, known));
}

const ParamSpec& param_named(const std::string& key, const StageConfig& stage) {
  if (const ParamSpec* spec = find_param(stage.info.params, key)) return *spec;
  // The reader checks what follows the dot.
  const ParamSpec* map = find_param(stage.info.params, key.substr(0, key.find('.')));
  if (map != nullptr && map->kind != ParamSpec::Kind::maps && !map->members.empty()) return *map;
  if (const ParamTable common = common_stage_params(); find_param(common, key) != nullptr)
    refuse("\"{}\" is not a parameter of stage \"{}\"; change it in the config, and reload", key, stage.name);
  std::vector<std::string> known;
  for (const ParamSpec& spec : stage.info.params) known.push_back(spec.name);
  refuse("stage \"{}\" has no parameter \"{}\"{}", stage.name, key, suggest(key, known));
}

StageEdit parse_edit(const std::string& setting, const Config& config) {
  constexpr std::string_view kStart = "stages.";
  constexpr std::string_view kPerCamera = ".per_camera.";
  const std::size_t equals = setting.find('=');
  const std::string path = setting.substr(0, equals);
  const std::size_t last_dot = path.rfind('.');
  if (equals == std::string::npos || !path.starts_with(kStart) || last_dot < kStart.size())
    refuse(
        "\"{}\" cannot be set in a running pipeline; only a stage's parameter can, as in "
        "stages.smooth.diameter=5",
        path);
  StageEdit edit = {.stage = path.substr(kStart.size(), last_dot - kStart.size()),
                    .camera = "",
                    .key = path.substr(last_dot + 1),
                    .value = parse_value(setting.substr(equals + 1))};
  if (const std::size_t at = edit.stage.find(kPerCamera); at != std::string::npos) {
    edit.camera = edit.stage.substr(at + kPerCamera.size());
    edit.stage.erase(at);
  }
  const auto has_that_name = [&](const StageConfig& stage) { return stage.name == edit.stage; };
  // A name may have dots of its own.
  const std::size_t dot = edit.stage.rfind('.');
  if (dot != std::string::npos && std::none_of(config.stages.begin(), config.stages.end(), has_that_name)) {
    edit.key = edit.stage.substr(dot + 1) + "." + edit.key;
    edit.stage.erase(dot);
  }
  // As in --set, a stage may go by its place.
  if (std::any_of(config.stages.begin(), config.stages.end(), has_that_name)) return edit;
  for (std::size_t index = 0; index < config.stages.size(); ++index) {
    if (edit.stage != std::to_string(index)) continue;
    edit.stage = config.stages[index].name;
    break;
  }
  return edit;
}

bool is_same_camera(const CameraConfig& one, const CameraConfig& other) {
  return one.folder == other.folder && own_values(one.params) == own_values(other.params);
}

bool is_same_output(const OutputConfig& one, const OutputConfig& other) {
  return one.folder == other.folder && own_values(one.params) == own_values(other.params);
}

bool is_same_stage(const StageConfig& one, const StageConfig& other, const std::string& feed) {
  return one.info.type == other.info.type &&
         own_values(one.params_for(feed)) == own_values(other.params_for(feed));
}

bool is_same_but_for_tuning(const StageConfig& one, const StageConfig& other, const std::string& feed) {
  const auto is_tunable = [&](const std::string& key) {
    const ParamSpec* spec = find_param(one.info.params, key);
    return spec != nullptr && spec->is_tunable;
  };
  return one.info.type == other.info.type &&
         std::ranges::all_of(
             differing_keys(own_values(one.params_for(feed)), own_values(other.params_for(feed))),
             is_tunable);
}

std::vector<std::string> list_changes(const Config& before, const Config& after) {
  const auto has_same_feeds_too = [](const OutputConfig& one, const OutputConfig& other) {
    return is_same_output(one, other) && reads_the_same(one, other);
  };
  std::vector<std::string> lines;
  list_entries("camera", before.cameras, after.cameras, &CameraConfig::name, is_same_camera, lines);
  list_entries("stage", before.stages, after.stages, &StageConfig::name, is_same_in_all, lines);
  list_entries("output", before.outputs, after.outputs, &OutputConfig::id, has_same_feeds_too, lines);
  for (const char* name : {"sync", "log"}) {
    for (const std::string& key :
         differing_keys(values_of_section(before, name), values_of_section(after, name)))
      lines.push_back(fmt::format("changed {}.{}", name, key));
  }
  return lines;
}

}  // namespace camlane::pipeline
