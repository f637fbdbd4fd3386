#include "stages/rig/rig_draft.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "media/pictures/opencv.hpp"
#include "media/pictures/pictures.hpp"
#include "media/uri.hpp"
#include "stages/filters/surround.hpp"
#include "stages/rig/ground_map.hpp"
#include "stages/rig/lens_file.hpp"
#include "stages/rig/rig_file.hpp"

namespace camlane::stages {
namespace {

/// The config's rig file, both as understood and as typed.
struct KnownRig {
  Rig rig = {{4.5, 1.8}, {}, {}};
  Node typed;

  explicit KnownRig(const StageConfig* surround) {
    if (surround == nullptr) return;
    const fs::path path = surround->params.get<SurroundParams>().rig;
    const std::string text = read_text_file(path, "rig file");
    Problems problems(path);
    rig = parse_rig(text, path);
    typed = parse_yaml(text, problems);
  }

  [[nodiscard]] const RigCamera* camera(const std::string& name) const {
    const auto found = std::find_if(rig.cameras.begin(), rig.cameras.end(),
                                    [&](const RigCamera& known) { return known.name == name; });
    return found != rig.cameras.end() ? &*found : nullptr;
  }
};

cv::Mat decode_still(std::string jpeg) {
  cv::Mat rgba;
  if (!jpeg.empty())
    cv::cvtColor(
        cv::imdecode(cv::Mat(1, static_cast<int>(jpeg.size()), CV_8U, jpeg.data()), cv::IMREAD_COLOR), rgba,
        cv::COLOR_BGR2RGBA);
  return rgba;
}

double number_in(const Json& value, double low, double high, const char* what) {
  if (!value.is_number() || value.get<double>() < low || value.get<double>() > high)
    refuse("{} must be a number from {:g} to {:g}", what, low, high);
  return value.get<double>();
}

/// Takes the draft's lens and points over what the config's rig has, in `keys` too.
RigCamera draft_camera(const std::string& name, const Json& draft, const RigCamera* known,
                       const cv::Mat& still, Node& keys) {
  RigCamera camera = known != nullptr ? *known : RigCamera{name, {}};
  if (draft.contains("lens_text")) {
    const std::string file = fs::path(draft.value("lens", name + ".lens.yaml")).filename();
    const std::string word = draft.value("model", "");
    std::optional<LensModel> model;
    for (const LensModel known_model : {LensModel::fisheye, LensModel::pinhole}) {
      if (word == name_of(known_model)) model = known_model;
    }
    if (!model && !word.empty()) refuse("the model must be fisheye or pinhole");
    camera.lens = parse_lens(draft["lens_text"], file, {model, name});
    keys.set("lens", Node::scalar(file));
    keys.set("model", Node::scalar(name_of(camera.lens.model)));
  } else if (known == nullptr) {
    refuse("choose its lens file; `camlane calibrate lens` writes one");
  }
  if (still.empty()) refuse("it gives no picture now");
  camera.accept_picture({still.cols, still.rows});
  if (keys.find("side") == nullptr) camera.sides.clear();
  camera.points.clear();
  for (const Json& point : draft.at("points")) {
    const auto pixel = [&](int axis, int side) {
      return number_in(point.at("at").at(axis), 0, 1, "a point's place") * side - 0.5;
    };
    const auto ground = [&](int axis) {
      return number_in(point.at("ground").at(axis), -1e4, 1e4, "each point's x and y");
    };
    camera.points.push_back(
        {{pixel(0, camera.lens.size.width), pixel(1, camera.lens.size.height)}, {ground(0), ground(1)}});
  }
  return camera;
}

std::string yaml_of(const RigCamera& camera, const Node& keys) {
  std::string text = fmt::format("  {}:\n", to_text(camera.name));
  for (const Node& key : keys.items) {
    if (key.kind == Node::Kind::scalar) text += fmt::format("    {}: {}\n", key.key, to_text(key.text));
  }
  text += "    ground_points:\n";
  for (const auto& [pixel, ground] : camera.points)
    text += fmt::format("      - {{pixel: [{:.1f}, {:.1f}], ground: [{}, {}]}}\n", pixel.x, pixel.y, ground.x,
                        ground.y);
  return text;
}

std::string draw_view(const Rig& rig, const std::vector<cv::Mat>& stills) {
  const GroundView view = {{600, 800}, std::max(rig.vehicle.length / 250, rig.vehicle.width / 200)};
  const ViewMap map = make_ground_map(rig, view);
  const kernels::RigGains even;
  kernels::RigGains measured;
  kernels::SurroundJob job = {{}, map.view(), &even, &measured};
  for (std::size_t i = 0; i < stills.size(); ++i)
    job.cameras[i] = {as_view(stills[i], PixelFormat::rgba).plane(), {stills[i].cols, stills[i].rows}};
  kernels::surround(job, {}, Executor::cpu());
  const cv::Mat pixels(view.size.height, view.size.width, CV_8UC4);
  kernels::surround({job.cameras, job.map, &measured}, as_view(pixels, PixelFormat::rgba), Executor::cpu());
  return to_base64(encode_picture(as_view(pixels, PixelFormat::rgba), ".jpg", 88));
}

}  // namespace

RigDraft::RigDraft(const Config& config, std::function<std::string(const std::string&)> still)
    : config_(config), still_(std::move(still)) {
  for (const StageConfig& stage : config.stages) {
    if (stage.params.has<SurroundParams>() && surround_ == nullptr) surround_ = &stage;
  }
}

Json RigDraft::current() const {
  const KnownRig known(surround_);
  Json draft = {{"vehicle", {{"length", known.rig.vehicle.length}, {"width", known.rig.vehicle.width}}},
                {"cameras", Json::array()}};
  for (const CameraConfig& endpoint : config_.cameras) {
    Json& entry = draft["cameras"].emplace_back(Json{{"name", endpoint.name}, {"points", Json::array()}});
    const RigCamera* camera = known.camera(endpoint.name);
    if (camera == nullptr) continue;
    entry["lens"] = known.typed.find("cameras")->find(endpoint.name)->find("lens")->text;
    cv::Size size(camera->lens.size.width, camera->lens.size.height);
    if (size.empty()) size = decode_still(still_(endpoint.name)).size();
    if (size.empty()) continue;
    for (const auto& [pixel, ground] : camera->points) {
      entry["points"].push_back({{"at", {(pixel.x + 0.5) / size.width, (pixel.y + 0.5) / size.height}},
                                 {"ground", {ground.x, ground.y}}});
    }
  }
  return draft;
}

Json RigDraft::solve(const Json& draft) const {
  KnownRig known(surround_);
  Rig rig = {known.rig.vehicle, {}, {}};
  rig.vehicle.length = number_in(draft.at("vehicle").at("length"), 0.01, 1000, "the vehicle's length");
  rig.vehicle.width = number_in(draft.at("vehicle").at("width"), 0.01, 1000, "the vehicle's width");
  const Node* image = known.typed["vehicle"].find("image");
  std::string yaml = fmt::format("version: {}\nvehicle: {{length: {}, width: {}{}}}\ncameras:\n", kRigVersion,
                                 rig.vehicle.length, rig.vehicle.width,
                                 image != nullptr ? ", image: " + to_text(image->text) : "");
  Json verdicts = Json::array();
  std::vector<cv::Mat> stills;
  for (const CameraConfig& endpoint : config_.cameras) {
    const Json& cameras = draft.at("cameras");
    const auto entry = std::find_if(cameras.begin(), cameras.end(),
                                    [&](const Json& camera) { return camera.at("name") == endpoint.name; });
    if (entry == cameras.end()) continue;
    try {
      if (rig.cameras.size() == kernels::kMaxRigCameras)
        refuse("a rig has at most {} cameras", kernels::kMaxRigCameras);
      const cv::Mat still = decode_still(still_(endpoint.name));
      Node& keys = known.typed["cameras"][endpoint.name];
      RigCamera camera = draft_camera(endpoint.name, *entry, known.camera(endpoint.name), still, keys);
      camera.solve(rig.vehicle);
      verdicts.push_back({{"name", endpoint.name},
                          {"solved", true},
                          {"doubtful", !camera.fit.doubt.empty()},
                          {"message", camera.describe()}});
      yaml += yaml_of(camera, keys);
      rig.cameras.push_back(std::move(camera));
      stills.push_back(still);
    } catch (const Refusal& refusal) {
      verdicts.push_back({{"name", endpoint.name}, {"solved", false}, {"message", refusal.what()}});
    }
  }
  return {{"cameras", verdicts}, {"view", draw_view(rig, stills)}, {"rig", rig.cameras.empty() ? "" : yaml}};
}

}  // namespace camlane::stages
