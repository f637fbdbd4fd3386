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
  node.place = node.key_place = {};
  for (Node& item : node.items) mark_as_command_line(item);
}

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

Node* item_named(Node& list, const std::string& name, std::vector<std::string>& names) {
  for (Node& item : list.items) {
    if (names.emplace_back(text_of(item, "name")) == name) return &item;
  }
  for (std::size_t index = 0; index < list.items.size(); ++index) {
    if (std::to_string(index) == name) return &list.items[index];
  }
  return nullptr;
}

void apply_set(Node& root, const std::string& setting, Problems& problems) {
  const std::size_t equals = setting.find('=');
  const std::vector<std::string> path = split(setting.substr(0, equals), '.');
  const std::string context = "--set " + join(path, ".");
  if (equals == std::string::npos || path.size() > kMaxYamlDepth)
    return problems.add({}, context, "write it as PATH=VALUE");
  if (path[0].starts_with("x-"))
    return problems.add({}, context, "anchors are already copied by now; set the key where it is used");
  if (path.size() > 1 && contains({"cameras", "stages", "outputs"}, path[0]) && root.find(path[0]) == nullptr)
    return problems.add({}, context,
                        fmt::format("the config has no {0}; set the whole list, as in {0}=[...]", path[0]));
  Node* node = &root;
  for (std::size_t depth = 0; depth < path.size(); ++depth) {
    const std::string& part = path[depth];
    if (Node* per_camera = node->find("per_camera"); per_camera != nullptr && depth + 1 == path.size()) {
      for (Node& camera : per_camera->items) camera.erase(part);
    }
    if (node->kind == Node::Kind::scalar)
      return problems.add({}, context, fmt::format("\"{}\" has no keys", path[depth - 1]));
    std::vector<std::string> names;
    node = node->is_list() ? item_named(*node, part, names) : &(*node)[part];
    if (node == nullptr)
      return problems.add({}, context,
                          fmt::format("{} has no \"{}\"{}", path[depth - 1], part, suggest(part, names)));
  }
  Node value = parse_value(setting.substr(equals + 1));
  value.key = node->key;
  *node = std::move(value);
  fill_in_names(root);
}

/// A file's name is not a place for variables.
Node literal(std::string text) {
  replace_all(text, "${", "$${");
  return Node::scalar(text);
}

}  // namespace

void fill_in_names(Node& root) {
  fill_in_list(root, "cameras", "uri");
  fill_in_list(root, "stages", "type");
  fill_in_list(root, "outputs", "uri");
}

void apply_overrides(Node& root, const Overrides& overrides, Problems& problems) {
  if (!overrides.outputs.empty()) {
    Node outputs{Node::Kind::list};
    for (const std::string& uri : overrides.outputs) outputs.items.push_back(literal(uri));
    root.set("outputs", outputs);
    fill_in_names(root);
  }
  if (overrides.harmless) root.erase("web");
  if (!overrides.web.empty() && root["web"].kind != Node::Kind::scalar)
    root["web"].set("listen", literal(overrides.web));
  for (const std::string& setting : overrides.sets) apply_set(root, setting, problems);
  if (overrides.harmless) root.erase("record");
  for (Node* output : items_of(root, "outputs")) {
    if (overrides.harmless) output->erase("max_gb");
    if (overrides.overwrite && output->is_map()) output->set("overwrite", Node::scalar("true"));
  }
  const std::vector<Node*> cameras = items_of(root, "cameras");
  if (!overrides.feed_cameras || cameras.empty()) return;
  std::vector<std::string> names;
  for (const Node* camera : cameras) names.push_back(text_of(*camera, "name"));
  const auto files = overrides.feed_cameras(names);
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    if (!files.contains(names[i]) || !cameras[i]->is_map()) continue;
    cameras[i]->set("uri", literal(files.at(names[i])));
    for (const char* key : {"loop", "live", "transport", "latency_ms", "timeout_s"}) cameras[i]->erase(key);
  }
}

}  // namespace camlane::pipeline
