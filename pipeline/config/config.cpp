#include "pipeline/config/config.hpp"

#include <algorithm>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/config/overrides.hpp"

namespace camlane::pipeline {
namespace {

class ConfigReader {
 public:
  /// The config's plugins add to `catalog`.
  ConfigReader(const Node& root, Catalog& catalog, Problems& problems)
      : root_(root), catalog_(catalog), problems_(problems) {}

  Config read() {
    auto config = read_params(root_, catalog_.top_level(), "", problems_).take<Config>();
    load_plugins(config.plugins);
    for_each_item("cameras", kMaxCameras, [&](const Node& item, const std::string& context) {
      config.cameras.push_back(read_endpoint<CameraConfig>(item, catalog_.cameras, context));
      claim_name(item, context, config.cameras.back().name, feeds_);
    });
    if (const Node* cameras = root_.find("cameras"); cameras != nullptr && cameras->items.empty()) {
      problems_.add(cameras->place, "cameras",
                    "list at least one, such as - {name: front, uri: \"test://\"}");
    }
    for_each_item("stages", kMaxStages, [&](const Node& item, const std::string& context) {
      read_stage(item, context, config.stages);
    });
    std::vector<std::string> rows = stages_;
    for_each_item("outputs", kMaxOutputs, [&](const Node& item, const std::string& context) {
      config.outputs.push_back(read_output(item, context));
      config.outputs.back().id = static_cast<int>(config.outputs.size()) - 1;
      claim_name(item, context, config.outputs.back().name, rows);
    });
    for (const Section& section : catalog_.sections) {
      const Node* node = root_.find(section.key.name);
      if (node == nullptr) continue;
      Params params = read_params(*node, section.params, section.key.name, problems_);
      config.section_values[section.key.name] = params.values();
      config.sections.merge(std::move(params));
    }
    return config;
  }

 private:
  void load_plugins(const std::vector<std::string>& names) {
    const Node* list = root_.find("plugins");
    if (list == nullptr || !catalog_.add_plugins) return;
    // The list is wrong, and its stage types would all be called unknown.
    if (names.empty()) problems_.refuse_if_any();
    std::vector<PluginConfig> plugins;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const Place place = list->is_list() ? list->items[index].place : list->place;
      plugins.push_back(
          {.name = names[index],
           .folder = problems_.folder(place),
           .where = problems_.where(place, fmt::format("plugins[{}] ({})", index, names[index]))});
    }
    catalog_.add_plugins(plugins, catalog_);
  }

  void for_each_item(const std::string& list, std::size_t limit,
                     const std::function<void(const Node&, const std::string&)>& read_item) {
    const Node* node = root_.find(list);
    if (node == nullptr || node->kind == Node::Kind::null) return;
    if (!node->is_list()) {
      problems_.add(node->place, list, "expected a list: start each item with a dash and a space");
      return;
    }
    if (node->items.size() > limit) {
      problems_.add(node->place, list,
                    fmt::format("too many: {} are given, and the limit is {}", node->items.size(), limit));
      return;
    }
    for (std::size_t index = 0; index < node->items.size(); ++index) {
      const Node& item = node->items[index];
      const Node* label = list == "outputs" ? nullptr : item.find(list == "stages" ? "type" : "name");
      read_item(item, fmt::format("{}[{}]{}", list, index, label != nullptr ? " (" + label->text + ")" : ""));
    }
  }

  template <class Endpoint>
  Endpoint read_endpoint(const Node& item, const ParamTable& table, const std::string& context) {
    Params params = read_params(item, table, context, problems_);
    auto endpoint = params.take<Endpoint>();
    const Node* uri = item.find("uri");
    const Place place = uri != nullptr ? uri->place : item.place;
    const bool is_written = std::is_same_v<Endpoint, OutputConfig>;
    endpoint.folder = is_written ? problems_.output_folder(place) : problems_.folder(place);
    endpoint.where = problems_.where(item.place, context);
    endpoint.params = std::move(params);
    return endpoint;
  }

  OutputConfig read_output(const Node& item, const std::string& context) {
    auto output = read_endpoint<OutputConfig>(item, catalog_.outputs, context);
    if (output.from.empty()) output.from = stages_.back();
    check_references(item, "from", {output.from}, Referent::stage, context);
    if (output.cameras) check_references(item, "cameras", *output.cameras, Referent::camera, context);
    return output;
  }

  void claim_name(const Node& item, const std::string& context, const std::string& name,
                  std::vector<std::string>& taken) {
    constexpr std::size_t kLongest = 120;
    const bool has_control =
        std::any_of(name.begin(), name.end(), [](unsigned char letter) { return letter < ' '; });
    // Names become parts of paths.
    if (name.find('/') != std::string::npos || name == "." || name == ".." || has_control ||
        name.size() > kLongest) {
      problems_.add(item.place, context,
                    fmt::format("the name \"{}\" cannot be used: it must be fit for a file's name, with no / "
                                "and at most {} bytes",
                                name, kLongest));
    }
    if (!name.empty() && contains(taken, name))
      problems_.add(item.place, context, fmt::format("the name \"{}\" is used twice", name));
    taken.push_back(name);
    keep_name(name);
  }

  enum class Referent { stage, camera };

  void check_references(const Node& item, const char* key, const std::vector<std::string>& used,
                        Referent referent, const std::string& context) {
    const std::vector<std::string>& known = referent == Referent::stage ? stages_ : feeds_;
    const char* noun = referent == Referent::stage ? "earlier stage" : "camera";
    for (const std::string& name : used) {
      if (contains(known, name)) continue;
      problems_.add(item.find(key)->place, context,
                    fmt::format("\"{}\": there is no {} \"{}\"{}", key, noun, name, suggest(name, known)));
    }
  }

  const StageInfo* type_of(const Node& item, const std::string& context) {
    const Node* type = item.find("type");
    std::vector<std::string> known;
    for (const StageInfo& info : catalog_.stages) {
      if (type != nullptr && info.type == lower(type->text)) return &info;
      known.push_back(info.type);
    }
    if (type == nullptr) {
      problems_.add(item.place, context, "\"type\" is missing" + suggest("", known));
    } else {
      problems_.add(type->place, context,
                    fmt::format("unknown stage type \"{}\"{}", type->text, suggest(type->text, known)));
    }
    return nullptr;
  }

  void read_stage(const Node& item, const std::string& context, std::vector<StageConfig>& stages) {
    const StageInfo* info = type_of(item, context);
    if (info == nullptr) {
      // Later references to it are not errors of their own.
      if (const Node* name = item.find("name")) stages_.push_back(name->text);
      return;
    }
    const ParamTable table = concatenate({common_stage_params(), info->params});
    Params params(table);
    params.read(item, table, context, problems_);
    StageConfig& stage = stages.emplace_back(params.take<StageConfig>());
    stage.id = static_cast<int>(stages.size()) - 1;
    stage.where = problems_.where(item.place, context);
    stage.info = *info;
    stage.typed = item;
    stage.params = std::move(params);
    check_references(item, "from", stage.from, Referent::stage, context);
    if (stage.cameras) check_references(item, "cameras", *stage.cameras, Referent::camera, context);
    if (stage.from.empty()) stage.from = {stages_.back()};
    if (stage.from.size() > 1 && !info->joins)
      problems_.add(item.place, context, "only a stage that joins can take several in \"from\"");
    read_per_camera(item, context, stage);
    if (stage.per_camera.empty()) {
      check_required(stage.params, info->params, item.place, context, problems_);
    } else {
      for (const std::string& camera : stage.cameras.value_or(feeds_))
        check_required(stage.params_for(camera), info->params, item.place, context + ", camera " + camera,
                       problems_);
    }

    claim_name(item, context, stage.name, stages_);
    if (info->joins) claim_name(item, context, stage.name, feeds_);
  }

  void read_per_camera(const Node& item, const std::string& context, StageConfig& stage) {
    const Node* overrides = item.find("per_camera");
    if (overrides == nullptr || overrides->kind == Node::Kind::null) return;
    if (stage.info.joins) {
      problems_.add(overrides->place, context, "a stage that joins the cameras has no \"per_camera\"");
      return;
    }
    if (stage.info.make_batched) {
      problems_.add(
          overrides->place, context,
          "a stage that batches the cameras has no \"per_camera\"; use two, each with its \"cameras\"");
      return;
    }
    if (!overrides->is_map()) {
      problems_.add(overrides->place, context, "\"per_camera\" is a map, as in {left: {diameter: 5}}");
      return;
    }
    for (const Node& camera : overrides->items) {
      check_references(item, "per_camera", {camera.key}, Referent::camera, context);
      Params params = stage.params;
      params.read(camera, stage.info.params, context + ", per_camera." + camera.key, problems_);
      stage.per_camera[camera.key] = std::move(params);
    }
  }

  const Node& root_;
  Catalog& catalog_;
  Problems& problems_;
  /// Cameras and joins so far, and stages so far.
  std::vector<std::string> feeds_;
  std::vector<std::string> stages_ = {kDecode};
};

/// Unlike other lists of names, this one may be empty.
void erase_empty_plugins(Node& root) {
  const Node* plugins = root.find("plugins");
  if (plugins != nullptr && plugins->kind != Node::Kind::scalar && plugins->items.empty())
    root.erase("plugins");
}

}  // namespace

Config read_config(ConfigOrigin origin, const fs::path& file) {
  Problems problems(file, origin.overrides.working_folder, origin.overrides.output_folder);
  Node root = parse_yaml(origin.text, problems);
  if (!root.is_map())
    refuse("{}:1:1: {}; a config starts with \"cameras:\", and `camlane init` writes one", file.string(),
           root.kind == Node::Kind::null ? "the file is empty" : "expected keys and values");
  fill_in_names(root);
  apply_overrides(root, origin.catalog, origin.overrides, problems);
  erase_empty_plugins(root);
  Config config = ConfigReader(root, origin.catalog, problems).read();
  problems.refuse_if_any();
  config.file = file;
  config.origin = std::make_shared<const ConfigOrigin>(std::move(origin));
  return config;
}

Config parse_config(const std::string& text, const fs::path& file, const Catalog& catalog,
                    const Overrides& overrides) {
  return read_config({.text = text, .catalog = catalog, .overrides = overrides}, file);
}

Config load_config(const fs::path& file, const Catalog& catalog, const Overrides& overrides) {
  return read_config({.text = read_text_file(file, "config"),
                      .is_from_file = true,
                      .catalog = catalog,
                      .overrides = overrides},
                     file);
}

}  // namespace camlane::pipeline
