#include "stages/rig/draft_files.hpp"

#include "stages/rig/lens_file.hpp"
#include "stages/rig/rig_file.hpp"

namespace camlane::stages {
namespace {

std::size_t size_of(const Node& node) {
  std::size_t size = 1;
  for (const Node& item : node.items) size += size_of(item);
  return size;
}

/// The model and the camera are chosen later, so it is enough that some choice reads.
void require_a_lens(const Node& keys, const fs::path& name) {
  std::vector<std::string> entries = cameras_in_lens_file(keys);
  if (entries.empty()) entries = {""};
  std::string first_cause;
  for (const std::string& entry : entries) {
    for (const std::optional<LensModel> model : {std::optional<LensModel>(), {LensModel::fisheye}}) {
      try {
        lens_of(keys, name, {model, entry});
        return;
      } catch (const Refusal& refusal) {
        if (first_cause.empty()) first_cause = refusal.what();
      }
    }
  }
  throw Refusal(first_cause);
}

Node with_no_variables(Node node) {
  node.text = without_variables(node.text);
  for (Node& item : node.items) item = with_no_variables(std::move(item));
  return node;
}

/// Those of `names` that the map has, as they were typed.
Json typed_keys(const Node& map, std::initializer_list<const char*> names) {
  Json keys = Json::object();
  for (const char* name : names) {
    if (const Node* value = map.find(name)) keys[name] = value->text;
  }
  return keys;
}

Json draft_of_camera(const RigCamera& camera, const Node& typed, const fs::path& rig_name) {
  Json draft = {{"name", camera.name}};
  draft.update(typed_keys(typed, {"lens", "model", "lens_camera"}));
  if (draft.contains("model")) draft["model"] = lower(draft["model"].get<std::string>());
  if (const Node* calibration = typed.find("calibration")) {
    draft["lens"] = rig_name.filename().string();
    draft["lens_text"] = to_yaml(*calibration);
  }
  draft["keys"] = typed_keys(typed, {"mask", "fov_deg", "side"});
  draft["points"] = Json::array();
  for (const auto& [pixel, ground] : camera.points)
    draft["points"].push_back({{"pixel", {pixel.x, pixel.y}}, {"ground", {ground.x, ground.y}}});
  return draft;
}

}  // namespace

std::string lens_text_for_draft(const std::string& text, const fs::path& name) {
  // More than a Kalibr camera with all its transforms has.
  constexpr std::size_t kMostValues = 200;
  Node keys = parse_lens_keys(text, name);
  require_a_lens(keys, name);
  std::erase_if(keys.items, [](const Node& item) { return size_of(item) > kMostValues; });
  return to_yaml(keys);
}

Json draft_of_rig(const std::string& text, const fs::path& name, bool is_the_configs) {
  Problems problems(name);
  const Node typed = parse_yaml(text, problems);
  const Rig rig = rig_of(is_the_configs ? typed : with_no_variables(typed), problems, RigDepth::outline);
  const Node* vehicle = typed.find("vehicle");
  Json cameras = Json::array();
  for (const RigCamera& camera : rig.cameras)
    cameras.push_back(draft_of_camera(camera, *typed.find("cameras")->find(camera.name), name));
  const Json keys = typed_keys(*vehicle, {"height", "image"});
  return {{"vehicle", {{"length", rig.vehicle.length}, {"width", rig.vehicle.width}, {"keys", keys}}},
          {"cameras", cameras}};
}

}  // namespace camlane::stages
