#include "stages/rig/rig_draft.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "kernels/surround/surround.hpp"
#include "media/uri.hpp"
#include "pipeline/base/secrets.hpp"
#include "stages/filters/surround.hpp"
#include "stages/rig/draft_files.hpp"
#include "stages/rig/draft_view.hpp"
#include "stages/rig/lens_file.hpp"
#include "stages/rig/rig_file.hpp"

namespace camlane::stages {
namespace {

cv::Mat decode_still(const RigDraft::Stills& stills, const std::string& camera) {
  cv::Mat rgba;
  if (!stills.contains(camera)) return rgba;
  const std::vector<uchar> jpeg(stills.at(camera).begin(), stills.at(camera).end());
  cv::cvtColor(cv::imdecode(jpeg, cv::IMREAD_COLOR), rgba, cv::COLOR_BGR2RGBA);
  return rgba;
}

std::optional<Size> size_of_still(const cv::Mat& still) {
  if (still.empty()) return {};
  return Size{still.cols, still.rows};
}

double number_in(const Json& value, double low, double high, const char* what) {
  if (!value.is_number() || value.get<double>() < low || value.get<double>() > high)
    refuse("{} must be a number from {:g} to {:g}", what, low, high);
  return value.get<double>();
}

const Json* camera_in(const Json& draft, const std::string& name) {
  for (const Json& camera : draft.at("cameras")) {
    if (camera.at("name") == name) return &camera;
  }
  return nullptr;
}

Lens lens_in(const Node& keys, const Json& camera) {
  LensParams params = {.lens = camera.value("lens", ""), .lens_camera = camera.value("lens_camera", "")};
  const std::string word = camera.value("model", "");
  for (const LensModel model : {LensModel::fisheye, LensModel::pinhole}) {
    if (word == name_of(model)) params.model = model;
  }
  if (!params.model && !word.empty()) refuse("the model must be fisheye or pinhole");
  return lens_of(keys, params.lens, hints_of(params, camera.at("name")));
}

Node point_of(const Json& point, Size size) {
  const auto pixel = [&](int axis, int side) {
    if (!point.contains("at")) return number_in(point.at("pixel").at(axis), -1e5, 1e5, "a point's pixel");
    const double exact = number_in(point.at("at").at(axis), 0, 1, "a point's place") * side - 0.5;
    return std::round(100 * exact) / 100;
  };
  const auto ground = [&](int axis) {
    return number_in(point.at("ground").at(axis), -1e4, 1e4, "each point's x and y");
  };
  Node node;
  node.set("pixel", Node::numbers({pixel(0, size.width), pixel(1, size.height)}));
  node.set("ground", Node::numbers({ground(0), ground(1)}));
  return node;
}

/// A line for each key and each point.
std::string yaml_of_camera(const std::string& name, const Node& camera) {
  std::string text = fmt::format("  {}:\n", to_text(name));
  for (const Node& value : camera.items) {
    text +=
        fmt::format("    {}:{}\n", value.key, value.kind == Node::Kind::scalar ? " " + to_yaml(value) : "");
    for (const Node& item : value.items)
      text += fmt::format("      {} {}\n", value.is_map() ? item.key + ":" : "-", to_yaml(item));
  }
  return text;
}

}  // namespace

RigDraft::RigDraft(const Config& config, TakeStills take_stills) : take_stills_(std::move(take_stills)) {
  for (const CameraConfig& camera : config.cameras) running_.push_back(camera.name);
  for (const StageConfig& stage : config.stages) {
    if (stage.params.has<SurroundParams>() && path_.empty()) path_ = stage.params.get<SurroundParams>().rig;
  }
  if (path_.empty()) return;
  try {
    own_ = draft_of_rig(read_text_file(path_, "rig file"), path_, true);
  } catch (const Refusal& refusal) {
    // It may be about to be replaced, by the very draft that needs solving.
    unreadable_because_ = refusal.what();
  }
  for (const auto& key : own_["vehicle"]["keys"].items()) own_keys_.emplace(key.key(), key.value());
  for (const Json& camera : own_["cameras"]) {
    for (const auto& key : camera["keys"].items()) own_keys_.emplace(key.key(), key.value());
    if (!camera.contains("lens_text")) own_keys_.emplace("lens", camera["lens"]);
  }
}

Json RigDraft::current() const {
  Json draft = {{"vehicle", own_["vehicle"]}, {"cameras", Json::array()}};
  for (const std::string& name : running_) {
    const Json* own = camera_in(own_, name);
    draft["cameras"].push_back(own != nullptr ? *own : Json{{"name", name}, {"points", Json::array()}});
  }
  for (const Json& camera : own_["cameras"]) {
    if (!contains(running_, camera["name"].get<std::string>())) draft["cameras"].push_back(camera);
  }
  for (Json& camera : draft["cameras"]) place_points(camera);
  if (!unreadable_because_.empty()) draft["warning"] = redact(unreadable_because_);
  return draft;
}

void RigDraft::place_points(Json& camera) const {
  if (camera["points"].empty()) return;
  const std::string name = camera["name"];
  Size size;
  try {
    size = lens_in(lens_keys_of(camera), camera).size;
  } catch (const Refusal&) {
    // Solving says why.
    return;
  }
  if (size == Size()) size = size_of_still(decode_still(take_stills_({name}), name)).value_or(Size());
  if (size == Size()) return;
  for (Json& point : camera["points"]) {
    const std::array<double, 2> pixel = point["pixel"];
    point["at"] = {(pixel[0] + 0.5) / size.width, (pixel[1] + 0.5) / size.height};
  }
}

void RigDraft::add_key(const std::string& key, const std::string& value, Entry& entry) const {
  if (value.empty()) return;
  entry.written.set(key, Node::scalar(value));
  if (own_keys_.contains({key, value})) {
    entry.checked.set(key, Node::scalar(value));
  } else if (contains({"lens", "mask", "image"}, key)) {
    entry.unopened = value;
  } else {
    // The environment may hold passwords, which a message would show.
    entry.checked.set(key, Node::scalar(without_variables(value)));
  }
}

Json RigDraft::with_defaults(const Json& camera) const {
  const Json* own = camera_in(own_, camera.at("name"));
  Json whole = own != nullptr ? *own : Json{{"lens", ""}, {"keys", Json::object()}};
  if (camera.contains("lens_text")) whole = {{"lens", "its lens file"}, {"keys", whole["keys"]}};
  whole.update(camera);
  return whole;
}

Node RigDraft::lens_keys_of(const Json& camera) const {
  const std::string name = camera.at("lens");
  if (const std::string text = camera.value("lens_text", ""); !text.empty()) {
    Node keys = parse_lens_keys(text, name);
    // Its lines are not those of the user's file.
    for (Node& item : keys.items) item.place = {};
    return keys;
  }
  if (name.empty()) refuse("choose its lens file; `camlane calibrate lens` writes one");
  if (!own_keys_.contains({"lens", name})) refuse("choose its lens file, {}", name);
  Node typed;
  typed.set("lens", Node::scalar(name));
  Problems problems(path_, path_.parent_path());
  const fs::path file = read_params(typed, lens_params(), "", problems).get<LensParams>().lens;
  return parse_lens_keys(read_text_file(file, "lens file"), name);
}

RigDraft::Entry RigDraft::entry_of_vehicle(const Json& vehicle) const {
  Entry entry;
  for (const std::string side : {"length", "width"}) {
    const double metres = number_in(vehicle.at(side), 0.01, 1000, ("the vehicle's " + side).c_str());
    add_key(side, fmt::format("{}", metres), entry);
  }
  const Json keys = vehicle.value("keys", own_["vehicle"]["keys"]);
  for (const char* key : {"height", "image"}) add_key(key, keys.value(key, ""), entry);
  return entry;
}

RigDraft::Entry RigDraft::entry_of_camera(const Json& camera, std::optional<Size> picture,
                                          Json& verdict) const {
  const Node lens_keys = lens_keys_of(camera);
  verdict["lens_cameras"] = cameras_in_lens_file(lens_keys);
  Lens lens = lens_in(lens_keys, camera);
  verdict["awaits_picture"] = !picture && contains(running_, camera.at("name").get<std::string>());
  if (!picture && lens.size == Size()) refuse("it gives no picture now, and its lens file has no size");
  if (lens.size == Size()) lens.size = *picture;
  if (picture) lens.require_shape_of(*picture);
  verdict["size"] = {lens.size.width, lens.size.height};

  Entry entry;
  if (camera.value("lens_text", "").empty()) {
    for (const char* key : {"lens", "model", "lens_camera"}) add_key(key, camera.value(key, ""), entry);
  } else {
    // In the rig file itself, since the names of the files that a browser is given say nothing of their
    // folders.
    entry.set("calibration", keys_of(lens));
    add_key("model", name_of(lens.model), entry);
  }
  for (const char* key : {"mask", "fov_deg", "side"}) add_key(key, camera.at("keys").value(key, ""), entry);
  Node points = {Node::Kind::list};
  for (const Json& point : camera.at("points")) points.items.push_back(point_of(point, lens.size));
  entry.set("ground_points", points);
  return entry;
}

Rig RigDraft::check(const Entry& vehicle, const std::string& name, const Entry& camera) const {
  Node root;
  root.set("vehicle", vehicle.checked);
  root["cameras"].set(name, camera.checked);
  Problems problems(path_, path_.parent_path());
  try {
    return rig_of(root, problems, RigDepth::whole);
  } catch (const Refusal& refusal) {
    std::string cause = refusal.what();
    replace_all(cause, problems.where({}, fmt::format("camera \"{}\": ", name)), "");
    replace_all(cause, problems.where({}, "") + ": ", "");
    throw Refusal(cause);
  }
}

Json RigDraft::solve(const Json& draft) const {
  if (draft.at("cameras").size() > kMaxCameras) refuse("a draft has at most {} cameras", kMaxCameras);
  const Entry vehicle = entry_of_vehicle(draft.at("vehicle"));
  std::vector<Json> cameras;
  std::vector<std::string> with_a_lens;
  for (const Json& given : draft.at("cameras")) {
    const Json& camera = cameras.emplace_back(with_defaults(given));
    if (!camera.value("lens", "").empty()) with_a_lens.push_back(camera.at("name"));
  }
  const Stills jpegs = take_stills_(with_a_lens);

  Json verdicts = Json::array();
  std::string yaml;
  Rig shown = {.vehicle = {draft.at("vehicle").at("length"), draft.at("vehicle").at("width")}};
  std::vector<cv::Mat> stills;
  for (const Json& camera : cameras) {
    const std::string name = camera.at("name");
    Json& verdict = verdicts.emplace_back(Json{{"name", name}, {"solved", false}});
    try {
      const cv::Mat still = decode_still(jpegs, name);
      const Entry entry = entry_of_camera(camera, size_of_still(still), verdict);
      Rig rig = check(vehicle, name, entry);
      RigCamera& solved = rig.cameras.at(0);
      std::string message = solved.describe();
      if (still.empty()) message += "; it gives no picture now, so its lens is not checked against one";
      if (!entry.unopened.empty())
        message += fmt::format("; its mask {} is kept, but not shown", entry.unopened);
      verdict.update(
          {{"solved", true}, {"doubtful", !solved.fit.doubt.empty() || still.empty()}, {"message", message}});
      yaml += yaml_of_camera(name, entry.written);
      if (shown.cameras.size() == kernels::kMaxRigCameras) continue;
      solved.lens.size = {verdict["size"][0], verdict["size"][1]};
      shown.vehicle = rig.vehicle;
      shown.cameras.push_back(std::move(solved));
      stills.push_back(still);
    } catch (const Refusal& refusal) {
      verdict["message"] = refusal.what();
    }
  }
  if (!yaml.empty())
    yaml = fmt::format("version: {}\nvehicle: {}\ncameras:\n{}", kRigVersion, to_yaml(vehicle.written), yaml);
  return {{"cameras", verdicts}, {"view", to_base64(draw_draft_view(shown, stills))}, {"rig", yaml}};
}

}  // namespace camlane::stages
