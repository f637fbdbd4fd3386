#include "stages/rig/lens_file.hpp"

namespace camlane::stages {
namespace {

Node tree_of(const cv::FileNode& stored) {
  if (stored.isString()) return Node::scalar(stored.string());
  if (stored.isInt() || stored.isReal()) return Node::scalar(fmt::format("{}", stored.real()));
  Node node{stored.isMap() ? Node::Kind::map : Node::Kind::list};
  if (stored.isNone()) return node;
  for (const cv::FileNode& item : stored) {
    node.items.push_back(tree_of(item));
    if (stored.isMap()) node.items.back().key = item.name();
  }
  return node;
}

Node parse_xml(std::string text, const fs::path& name) {
  // OpenCV's parser recurses without a limit, and reads past the end of a file that stops inside a tag.
  int depth = 0;
  for (std::size_t at = text.find('<'); at != std::string::npos; at = text.find('<', at + 1)) {
    if (text[at + 1] != '?' && text[at + 1] != '!')
      depth = std::max(0, depth + (text[at + 1] == '/' ? -1 : 1));
    if (depth > kMaxYamlDepth)
      refuse("{}: nested too deeply; the limit is {} levels", name.string(), kMaxYamlDepth);
  }
  const std::size_t start = text.find("<opencv_storage>");
  const std::size_t end = text.rfind("</opencv_storage>");
  if (end == std::string::npos || start > end)
    refuse("{}: this XML is not a whole OpenCV FileStorage file", name.string());
  text = "<?xml version=\"1.0\"?>\n" + text.substr(start, end - start) + "</opencv_storage>\n";
  try {
    return tree_of(cv::FileStorage(text, cv::FileStorage::READ | cv::FileStorage::MEMORY).root());
  } catch (const cv::Exception& error) {
    refuse("{}: cannot read this XML: {}", name.string(), error.func.substr(0, 200));
  }
}

class LensReader {
 public:
  LensReader(const Node& root, const fs::path& name, const LensHints& hints)
      : name_(name), hints_(hints), entry_(entry_in(root)) {}

  [[nodiscard]] Lens read() const {
    if (const Node* version = find({"camlaneversion"});
        version != nullptr && parse_number(version->text) != kLensVersion) {
      reject(*version,
             fmt::format("this camlane reads lens files of version {}; use a newer one", kLensVersion));
    }
    Lens lens;
    lens.matrix = matrix();
    const Node& terms =
        require({"distcoeffs", "distortioncoefficients", "distortioncoeffs", "d", "dist", "distortion"},
                "dist_coeffs");
    lens.distortion = numbers(terms);
    const std::size_t count = lens.distortion.size();
    lens.model = model(count);
    const std::size_t wanted = lens.model == LensModel::fisheye ? 4 : 14;
    // ROS pads a fisheye's four with a zero.
    while (lens.distortion.size() > wanted && lens.distortion.back() == 0) lens.distortion.pop_back();
    if (lens.distortion.size() > wanted || (count > 0 && count < 4)) {
      reject(terms, fmt::format("it has {} values, and a {} lens has {}", count, name_of(lens.model),
                                wanted == 4 ? "4" : "4 to 14"));
    }
    lens.distortion.resize(wanted);
    lens.size = size();
    lens.rectification = rectifying_matrix({"rectificationmatrix", "r"}, 3);
    lens.projection = rectifying_matrix({"projectionmatrix", "p"}, 4);
    return lens;
  }

 private:
  [[noreturn]] void reject(const Node& node, const std::string& why) const {
    refuse("{}{}: \"{}\": {}", name_.string(), node.place.line > 0 ? fmt::format(":{}", node.place.line) : "",
           node.key, why);
  }

  /// Kalibr keeps each camera under cam0, cam1 and so on.
  [[nodiscard]] const Node& entry_in(const Node& root) const {
    const std::vector<std::string> cameras = cameras_in_lens_file(root);
    if (cameras.empty()) return root;
    if (contains(cameras, hints_.entry)) return *root.find(hints_.entry);
    if (hints_.entry_is_asked)
      refuse("{} has no \"{}\"; set lens_camera to one of {}", name_.string(), hints_.entry, join(cameras));
    if (cameras.size() > 1)
      refuse("{} holds several cameras; set lens_camera to one of {}", name_.string(), join(cameras));
    return *root.find(cameras[0]);
  }

  /// Tools differ in letter case and underscores, so `keys` has neither.
  [[nodiscard]] const Node* find(const std::vector<std::string>& keys) const {
    for (const std::string& wanted : keys) {
      for (const Node& item : entry_.items) {
        std::string key = lower(item.key);
        std::erase(key, '_');
        if (key == wanted) return &item;
      }
    }
    return nullptr;
  }

  [[nodiscard]] const Node& require(const std::vector<std::string>& keys, const char* usual) const {
    const Node* node = find(keys);
    if (node == nullptr)
      refuse("{} has no {}, so it is not an OpenCV, ROS or Kalibr lens file", name_.string(), usual);
    return *node;
  }

  void gather(const Node& owner, const Node& node, std::vector<double>& values) const {
    if (const Node* data = node.find("data")) {
      gather(owner, *data, values);
      return;
    }
    for (const Node& item : node.items) gather(owner, item, values);
    if (node.kind != Node::Kind::scalar) return;
    const std::optional<double> value = parse_number(node.text);
    if (!value || std::abs(*value) > 1e9)
      reject(owner, fmt::format("\"{}\" is not a usable number; write a decimal point, not a comma",
                                node.text.substr(0, 40)));
    values.push_back(*value);
  }

  [[nodiscard]] std::vector<double> numbers(const Node& node) const {
    std::vector<double> values;
    gather(node, node, values);
    const auto side = [&](const char* key) {
      return node.find(key) != nullptr ? parse_number(node.find(key)->text).value_or(0) : 0;
    };
    if (const double stated = side("rows") * side("cols");
        stated > 0 && stated < static_cast<double>(values.size())) {
      reject(node, fmt::format("it has {} values in place of {}; is there a decimal comma?", values.size(),
                               stated));
    }
    return values;
  }

  [[nodiscard]] cv::Matx33d matrix() const {
    const Node& node = require(
        {"cameramatrix", "intrinsics", "k", "intrinsicmatrix", "intrinsic", "mtx", "m"}, "camera_matrix");
    if (const Node* kind = find({"cameramodel"});
        kind != nullptr && contains({"omni", "ds", "eucm"}, lower(kind->text))) {
      reject(*kind, fmt::format("the {} model is not supported; calibrate as pinhole-equi or pinhole-radtan",
                                kind->text));
    }
    const std::vector<double> k = numbers(node);
    if (k.size() != 9 && k.size() != 4)
      reject(node,
             fmt::format("it has {} values, and needs 9, or fx, fy, cx and cy; is there a decimal comma?",
                         k.size()));
    const cv::Matx33d result = k.size() == 9 ? cv::Matx33d(k[0], k[1], k[2], 0, k[4], k[5], 0, 0, 1)
                                             : cv::Matx33d(k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1);
    if (result(0, 0) < 1 || result(1, 1) < 1)
      reject(node, "the focal lengths must be positive, in pixels; was the camera calibrated?");
    return result;
  }

  /// Most uses ignore these, so one that is not usable counts as absent. ROS writes zeros for that.
  [[nodiscard]] std::optional<cv::Matx33d> rectifying_matrix(const std::vector<std::string>& keys,
                                                             int columns) const {
    const Node* node = find(keys);
    std::vector<double> values;
    try {
      if (node != nullptr) values = numbers(*node);
    } catch (const Refusal& refusal) {
      log::warn("{}; it is left out", refusal.what());
    }
    if (std::ssize(values) != 3 * columns) return {};
    cv::Matx33d result;
    for (int i = 0; i < 9; ++i) result(i / 3, i % 3) = values[i / 3 * columns + i % 3];
    return std::abs(cv::determinant(result)) > 1e-6 ? std::optional(result) : std::nullopt;
  }

  [[nodiscard]] const Node* find_model() const {
    if (const Node* node = find({"distortionmodel", "model", "fisheyemodel"})) return node;
    // ROS's calibrator once wrote it under this key. Kalibr's "pinhole" there says nothing of the distortion.
    const Node* kind = find({"cameramodel"});
    const bool is_distortion =
        kind != nullptr &&
        contains({"fisheye", "equidistant", "plumb_bob", "rational_polynomial"}, lower(kind->text));
    return is_distortion ? kind : nullptr;
  }

  [[nodiscard]] LensModel model(std::size_t terms) const {
    std::optional<LensModel> stated;
    if (const Node* node = find_model()) {
      const std::string word = lower(node->text);
      if (contains({"fisheye", "equidistant", "equi", "kannala_brandt", "1", "true"}, word))
        stated = LensModel::fisheye;
      if (contains({"pinhole", "plumb_bob", "rational_polynomial", "radtan", "none", "0", "false"}, word))
        stated = LensModel::pinhole;
      if (!stated && lower(node->key) != "model")
        reject(*node, fmt::format("the model \"{}\" is not supported; use equidistant, radtan, plumb_bob or "
                                  "rational_polynomial",
                                  word));
      if (stated && hints_.model && stated != hints_.model)
        reject(*node, fmt::format("the file says {}, and \"model\" says {}", name_of(*stated),
                                  name_of(*hints_.model)));
    }
    if (!stated) stated = hints_.model;
    if (!stated && terms == 4)
      refuse(
          "{} does not say which model its four coefficients are for; set model: fisheye or model: pinhole",
          name_.string());
    return stated.value_or(LensModel::pinhole);
  }

  [[nodiscard]] Size size() const {
    const Node* first =
        find({"imagewidth", "resolution", "imagesize", "cameraresolution", "width", "size", "dim"});
    if (first == nullptr) return {};
    std::vector<double> sides = numbers(*first);
    if (const Node* height = find({"imageheight", "height"}); height != nullptr && sides.size() == 1)
      gather(*height, *height, sides);
    const auto is_side = [](double side) { return side >= 2 && side <= kernels::kMaxImageSide; };
    if (sides.size() != 2 || !is_side(sides[0]) || !is_side(sides[1]))
      reject(*first, fmt::format("expected a width and a height from 2 to {}", kernels::kMaxImageSide));
    return {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
  }

  const fs::path& name_;
  const LensHints& hints_;
  const Node& entry_;
};

}  // namespace

ParamTable lens_params() {
  return {param::path("lens", &LensParams::lens,
                      "An OpenCV FileStorage (YAML or XML), ROS camera_info or Kalibr file.")
              .required(),
          param::choice("model", &LensParams::model,
                        {{"fisheye", LensModel::fisheye}, {"pinhole", LensModel::pinhole}},
                        "Needed only where the file does not say."),
          param::text("lens_camera", &LensParams::lens_camera,
                      "Which camera of a Kalibr file that holds several, such as cam1.")};
}

LensHints hints_of(const LensParams& params, const std::string& camera) {
  const bool is_asked = !params.lens_camera.empty();
  return {.model = params.model, .entry = is_asked ? params.lens_camera : camera, .entry_is_asked = is_asked};
}

Node parse_lens_keys(std::string text, const fs::path& name) {
  const std::size_t start = std::min(text.find_first_not_of(" \t\n"), text.size());
  if (text[start] == '<') return parse_xml(text, name);
  // OpenCV's "%YAML:1.0" is not YAML.
  if (const std::size_t line = text.find("%YAML"); line != std::string::npos) text[line] = '#';
  Problems problems(name);
  Node root = parse_yaml(text, problems);
  problems.refuse_if_any();
  return root;
}

Lens lens_of(const Node& keys, const fs::path& name, const LensHints& hints) {
  return LensReader(keys, name, hints).read();
}

Lens parse_lens(const std::string& text, const fs::path& name, const LensHints& hints) {
  return lens_of(parse_lens_keys(text, name), name, hints);
}

Lens read_lens(const LensParams& params, const std::string& camera) {
  return parse_lens(read_text_file(params.lens, "lens file"), params.lens, hints_of(params, camera));
}

std::vector<std::string> cameras_in_lens_file(const Node& keys) {
  std::vector<std::string> cameras;
  for (const Node& item : keys.items) {
    if (keys.is_map() && item.find("intrinsics") != nullptr) cameras.push_back(item.key);
  }
  return cameras;
}

Node keys_of(const Lens& lens) {
  std::vector<double> terms = lens.distortion;
  while (terms.size() > 4 && terms.back() == 0) terms.pop_back();
  Node keys;
  keys.set("resolution", Node::numbers({1.0 * lens.size.width, 1.0 * lens.size.height}));
  keys.set("camera_matrix", Node::numbers({std::begin(lens.matrix.val), std::end(lens.matrix.val)}));
  keys.set("dist_coeffs", Node::numbers(terms));
  return keys;
}

std::string lens_file_text(const Lens& lens, const fs::path& name, double error_px) {
  cv::FileStorage file(lower(name.extension().string()) == ".xml" ? ".xml" : ".yaml",
                       cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
  file << "camlane_version" << kLensVersion << "model" << name_of(lens.model);
  file << "image_width" << lens.size.width << "image_height" << lens.size.height;
  file << "camera_matrix" << cv::Mat(lens.matrix) << "dist_coeffs" << cv::Mat(lens.distortion)
       << "reprojection_error_px" << error_px;
  return file.releaseAndGetString();
}

}  // namespace camlane::stages
