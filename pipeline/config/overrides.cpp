#include "pipeline/config/overrides.hpp"

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {
namespace {

std::vector<Node*> items_of(Node& root, const char* list) {
  std::vector<Node*> items;
  if (Node* found = root.find(list); found != nullptr && found->is_list()) {
    for (Node& item : found->items) items.push_back(&item);
  }
  return items;
}

std::string text_of(const Node& map, const char* key) {
  return map.find(key) != nullptr ? map.find(key)->text : "";
}

void fill_in_list(Node& root, const std::string& list, const char* main_key) {
  std::vector<std::string> taken;
  const std::vector<Node*> items = items_of(root, list.c_str());
  if (items.size() > kMaxCameras) return;
  taken.reserve(taken.size() + items.size());
  for (const Node* item : items) taken.push_back(text_of(*item, "name"));
  for (std::size_t index = 0; index < items.size(); ++index) {
    Node& item = *items[index];
    if (!item.is_map() && !item.is_list()) {
      const Node value = std::exchange(item, {.kind = Node::Kind::map, .place = item.place});
      item.set(main_key, value);
    }
    if (Node* uri = item.find("uri"); list == "outputs" && uri != nullptr && uri->kind == Node::Kind::null) {
      uri->kind = Node::Kind::scalar;
      uri->text = "null";
    }
    if (!item.is_map() || item.find("name") != nullptr) continue;
    const std::string base = list == "cameras"   ? fmt::format("cam{}", index)
                             : list == "outputs" ? "output"
                                                 : lower(text_of(item, "type"));
    std::string name = base;
    for (int count = 2; contains(taken, name); ++count) name = fmt::format("{}-{}", base, count);
    taken.push_back(name);
    item.set("name", {Node::Kind::scalar, name, {}, item.place});
  }
}

void mark_as_command_line(Node& node) {
  node.place = {};
  node.key_place = {};
  for (Node& item : node.items) mark_as_command_line(item);
}

}  // namespace

Node parse_value(const std::string& text) {
  // Anything else is text as typed, so that a URI or a password needs no YAML quoting.
  const bool structured =
      (text.starts_with('[') && text.ends_with(']')) || (text.starts_with('{') && text.ends_with('}'));
  if (!structured) return Node::scalar(text);
  Problems problems("--set");
  Node value = parse_yaml(text, problems);
  problems.refuse_if_any();
  mark_as_command_line(value);
  return value;
}

namespace {

Node* item_named(Node& list, const std::string& name, std::vector<std::string>& names) {
  for (Node& item : list.items) {
    if (names.emplace_back(text_of(item, "name")) == name) return &item;
  }
  for (std::size_t index = 0; index < list.items.size(); ++index) {
    if (std::to_string(index) == name) return &list.items[index];
  }
  return nullptr;
}

/// The node at a dotted path, made if need be. Null after a problem.
Node* node_to_set(Node& root, const std::string& dotted, Problems& problems) {
  const std::vector<std::string> path = split(dotted, '.');
  const auto reject = [&](const std::string& why) -> Node* {
    problems.add({}, "--set " + dotted, why);
    return nullptr;
  };
  if (path.size() > kMaxYamlDepth) return reject("write it as PATH=VALUE");
  if (path[0].starts_with("x-"))
    return reject("anchors are already copied by now; set the key where it is used");
  if (path.size() > 1 && contains({"cameras", "stages", "outputs"}, path[0]) && root.find(path[0]) == nullptr)
    return reject(fmt::format("the config has no {0}; set the whole list, as in {0}=[...]", path[0]));
  Node* node = &root;
  for (std::size_t depth = 0; depth < path.size(); ++depth) {
    const std::string& part = path[depth];
    if (Node* per_camera = node->find("per_camera"); per_camera != nullptr && depth + 1 == path.size()) {
      for (Node& camera : per_camera->items) camera.erase(part);
    }
    if (node->kind == Node::Kind::scalar) return reject(fmt::format("\"{}\" has no keys", path[depth - 1]));
    std::vector<std::string> names;
    node = node->is_list() ? item_named(*node, part, names) : &(*node)[part];
    if (node == nullptr)
      return reject(fmt::format("{} has no \"{}\"{}", path[depth - 1], part, suggest(part, names)));
  }
  return node;
}

void set_value(Node& root, const std::string& path, Node value, Problems& problems) {
  Node* node = node_to_set(root, path, problems);
  if (node == nullptr) return;
  value.key = node->key;
  *node = std::move(value);
  fill_in_names(root);
}

void apply_set(Node& root, const std::string& setting, Problems& problems) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    problems.add({}, "--set " + setting, "write it as PATH=VALUE");
    return;
  }
  set_value(root, setting.substr(0, equals), parse_value(setting.substr(equals + 1)), problems);
}

void set_or_erase(Node& map, const std::string& key, const Node& value) {
  if (value.kind == Node::Kind::null) return map.erase(key);
  map.set(key, value);
}

void apply_edit(Node& root, const StageEdit& edit) {
  for (Node* stage : items_of(root, "stages")) {
    if (text_of(*stage, "name") != edit.stage) continue;
    if (!edit.camera.empty()) {
      (*stage)["per_camera"][edit.camera].set(edit.key, edit.value);
      continue;
    }
    if (const std::size_t dot = edit.key.find('.'); dot != std::string::npos) {
      const std::string name = edit.key.substr(0, dot);
      // It may have been a word.
      if (edit.value.kind != Node::Kind::null) (*stage)[name].kind = Node::Kind::map;
      if (Node* map = stage->find(name)) set_or_erase(*map, edit.key.substr(dot + 1), edit.value);
      continue;
    }
    set_or_erase(*stage, edit.key, edit.value);
    if (Node* per_camera = stage->find("per_camera")) {
      for (Node& camera : per_camera->items) camera.erase(edit.key);
    }
  }
}

void erase_keys(Node& map, const ParamTable& table, InReplay which) {
  for (const ParamSpec& spec : table) {
    if (spec.in_replay == which) map.erase(spec.name);
  }
}

/// A file's name is not a place for variables.
Node literal(const std::string& text) { return Node::scalar(without_variables(text)); }

}  // namespace

void fill_in_names(Node& root) {
  fill_in_list(root, "cameras", "uri");
  fill_in_list(root, "stages", "type");
  fill_in_list(root, "outputs", "uri");
}

void apply_overrides(Node& root, const Catalog& catalog, const Overrides& overrides, Problems& problems) {
  if (!overrides.outputs.empty()) {
    Node outputs{Node::Kind::list};
    for (const std::string& uri : overrides.outputs) outputs.items.push_back(literal(uri));
    root.set("outputs", outputs);
    fill_in_names(root);
  }
  if (overrides.for_replay) erase_keys(root, catalog.top_level(), InReplay::only_from_command_line);
  for (const auto& [path, text] : overrides.literals) set_value(root, path, literal(text), problems);
  for (const std::string& setting : overrides.sets) apply_set(root, setting, problems);
  for (const StageEdit& edit : overrides.edits) apply_edit(root, edit);
  if (overrides.for_replay) erase_keys(root, catalog.top_level(), InReplay::ignored);
  for (Node* output : items_of(root, "outputs")) {
    if (overrides.for_replay) erase_keys(*output, catalog.outputs, InReplay::ignored);
    if (overrides.overwrite && output->is_map()) output->set("overwrite", Node::scalar("true"));
  }
  const std::vector<Node*> cameras = items_of(root, "cameras");
  if (!overrides.feed_cameras || cameras.empty()) return;
  std::vector<std::string> names;
  names.reserve(cameras.size());
  for (const Node* camera : cameras) names.push_back(text_of(*camera, "name"));
  const auto files = overrides.feed_cameras(names);
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    if (!files.contains(names[i]) || !cameras[i]->is_map()) continue;
    cameras[i]->set("uri", literal(files.at(names[i])));
    erase_keys(*cameras[i], catalog.cameras, InReplay::ignored);
  }
}

}  // namespace camlane::pipeline
