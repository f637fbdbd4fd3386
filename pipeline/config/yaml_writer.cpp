#include <yaml-cpp/yaml.h>

#include "pipeline/config/node.hpp"

namespace camlane::pipeline {
namespace {

void emit(const Node& node, YAML::Emitter& out) {
  if (node.kind == Node::Kind::null) {
    out << YAML::Null;
  } else if (node.kind == Node::Kind::scalar) {
    out << node.text;
  } else {
    out << YAML::Flow << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (const Node& item : node.items) {
      if (node.is_map()) out << item.key;
      emit(item, out);
    }
    out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::string to_yaml(const Node& node) {
  YAML::Emitter out;
  emit(node, out);
  return out.c_str();
}

}  // namespace camlane::pipeline
