#include "stages/rig/rig_file.hpp"

#include <opencv2/imgproc.hpp>

#include "media/pictures/pictures.hpp"
#include "stages/rig/lens_file.hpp"

namespace camlane::stages {
namespace {

constexpr std::size_t kMostRigEntries = 64;

struct RigParams {
  int version = kRigVersion;
};

struct VehicleParams {
  // Both are required. With these, the cameras of a file that lacks them can still be checked.
  double length = 1;
  double width = 1;
  std::optional<double> height;
  fs::path image;
};

struct RigCameraParams {
  fs::path mask;
  double fov_deg = 220;
  std::vector<std::string> sides;
};

struct GroundPointParams {
  std::vector<double> pixel;
  std::vector<double> ground;
};

/// A clear pixel hides nothing, so that a mask may be black paint on an empty layer.
cv::Mat read_mask(const fs::path& path) {
  const cv::Mat rgba = read_picture(path).as_rgba();
  cv::Mat gray;
  cv::Mat alpha;
  cv::cvtColor(rgba, gray, cv::COLOR_RGBA2GRAY);
  cv::extractChannel(rgba, alpha, 3);
  cv::Mat mask = (gray >= 128) | (alpha < 128);
  if (cv::countNonZero(mask) == 0)
    refuse("the mask {} hides the whole picture; paint only the bodywork black", path.string());
  return mask;
}

class RigReader {
 public:
  RigReader(Problems& problems, RigDepth depth) : problems_(problems), depth_(depth) {}

  Rig read(const Node& root) {
    read_params(root, rig_params(), "", problems_);
    if (const Node* vehicle = root.find("vehicle")) read_vehicle(*vehicle);
    const Node* cameras = root.find("cameras");
    if (cameras == nullptr) return rig_;
    if (!cameras->is_map() || cameras->items.empty() || cameras->items.size() > kMostRigEntries) {
      problems_.add(
          cameras->place, "cameras",
          fmt::format("expected 1 to {} cameras by name, as in front: {{lens: ...}}", kMostRigEntries));
      return rig_;
    }
    for (const Node& camera : cameras->items) read_camera(camera);
    return rig_;
  }

 private:
  /// For all that opens a file or solves.
  void attempt(const Node& node, const std::string& context, const std::function<void()>& action) {
    if (depth_ == RigDepth::outline) return;
    try {
      action();
    } catch (const Refusal& refusal) {
      problems_.add(node.key_place, context, refusal.what());
    }
  }

  fs::path noted(const fs::path& path) { return rig_.files.emplace_back(path); }

  void read_vehicle(const Node& node) {
    const auto params = read_params(node, vehicle_params(), "vehicle", problems_).get<VehicleParams>();
    rig_.vehicle = {.length = params.length, .width = params.width, .given_height = params.height};
    if (!params.image.empty())
      attempt(node, "vehicle", [&] { rig_.vehicle.picture = read_picture(noted(params.image)).as_rgba(); });
  }

  std::optional<GroundPoint> read_point(const Node& node, const std::string& context) {
    const auto [pixel, ground] =
        read_params(node, ground_point_params(), context, problems_).get<GroundPointParams>();
    if (pixel.empty() || ground.empty()) return {};
    if (pixel.size() == 2 && ground.size() == 2)
      return GroundPoint{{pixel[0], pixel[1]}, {ground[0], ground[1]}};
    problems_.add(
        node.place, context,
        "\"pixel\" and \"ground\" each take two numbers; write a decimal point, not a decimal comma");
    return {};
  }

  void read_camera(const Node& node) {
    const std::string context = fmt::format("camera \"{}\"", node.key);
    const Params all = read_params(node, rig_camera_params(), context, problems_);
    const auto& params = all.get<RigCameraParams>();
    const auto& lens = all.get<LensParams>();
    RigCamera camera = {node.key, {}};
    const Node* points = node.find("ground_points");
    bool whole = points != nullptr;
    for (std::size_t i = 0; points != nullptr && i < points->items.size(); ++i) {
      const std::optional<GroundPoint> point =
          read_point(points->items[i], fmt::format("{}, ground_points[{}]", context, i));
      camera.points.push_back(point.value_or(GroundPoint()));
      whole &= point.has_value();
    }
    camera.sides = params.sides;
    camera.field_of_view_deg = params.fov_deg;
    if (!params.mask.empty()) attempt(node, context, [&] { camera.mask = read_mask(noted(params.mask)); });
    const Node* calibration = node.find("calibration");
    if (node.is_map() && (calibration != nullptr) == contains(all.given(), "lens")) {
      problems_.add(node.place, context,
                    calibration != nullptr ? "give \"lens\" or \"calibration\", and not both"
                                           : "\"lens\" is missing. It names the camera's lens file.");
    }
    if (lens.lens.empty() && calibration == nullptr) return;
    attempt(node, context, [&] {
      if (calibration != nullptr) {
        camera.lens = lens_of(*calibration, "its calibration", hints_of(lens, node.key));
      } else {
        noted(lens.lens);
        camera.lens = read_lens(lens, node.key);
      }
      if (whole) camera.solve(rig_.vehicle);
    });
    rig_.cameras.push_back(std::move(camera));
  }

  Problems& problems_;
  RigDepth depth_;
  Rig rig_ = {{1, 1}, {}, {}};
};

}  // namespace

ParamTable rig_params() {
  return {param::number("version", &RigParams::version, 1, kRigVersion, "The format of this file."),
          param::section("vehicle", "Its size and picture.").required(),
          param::section("cameras", "Each camera, by its name in the config.").required()};
}

ParamTable vehicle_params() {
  return {param::number("length", &VehicleParams::length, 0.01, 1000, "In metres.").required(),
          param::number("width", &VehicleParams::width, 0.01, 1000, "In metres.").required(),
          param::number("height", &VehicleParams::height, 0.01, 1000,
                        "In metres, for views in 3D. The default has a car's proportions."),
          param::path(
              "image", &VehicleParams::image,
              "A PNG from above, forward up, stretched over the footprint. The default is a plain shape.")};
}

ParamTable rig_camera_params() {
  param::Choices<std::vector<std::string>> sides;
  for (const char* side :
       {"front", "back", "left", "right", "front-left", "front-right", "back-left", "back-right"})
    sides.emplace_back(side, split(side, '-'));
  ParamTable lens = lens_params();
  // `calibration` may stand in its place.
  lens.front().is_required = false;
  const ParamTable own = {
      param::section("calibration", "A lens file's own keys, in place of `lens`. The live page writes them."),
      param::section("ground_points", "Four or more spots on the ground, as the camera sees them.")
          .required(),
      param::path("mask", &RigCameraParams::mask,
                  "A picture that is black over bodywork, and white or clear elsewhere."),
      param::number("fov_deg", &RigCameraParams::fov_deg, 10, 270,
                    "The lens's field of view. Lower it if a black rim shows."),
      param::choice("side", &RigCameraParams::sides, sides,
                    "Where it looks out from. The default follows from the ground points.")};
  return concatenate({lens, own});
}

ParamTable ground_point_params() {
  return {param::numbers("pixel", &GroundPointParams::pixel, -1e5, 1e5,
                         "x and y in the raw picture, at the size that the lens was calibrated at.")
              .required(),
          param::numbers("ground", &GroundPointParams::ground, -1e4, 1e4,
                         "Metres from the vehicle's centre: x forward, y to the left.")
              .required()};
}

Rig rig_of(const Node& root, Problems& problems, RigDepth depth) {
  Rig rig = RigReader(problems, depth).read(root);
  problems.refuse_if_any();
  return rig;
}

Rig parse_rig(const std::string& text, const fs::path& path) {
  Problems problems(path);
  Rig rig = rig_of(parse_yaml(text, problems), problems, RigDepth::whole);
  rig.files.push_back(path);
  return rig;
}

Rig read_rig(const fs::path& path) { return parse_rig(read_text_file(path, "rig file"), path); }

}  // namespace camlane::stages
