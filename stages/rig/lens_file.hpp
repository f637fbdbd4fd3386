#pragma once

#include "pipeline/config/params.hpp"
#include "stages/rig/lens.hpp"

namespace camlane::stages {

inline constexpr int kLensVersion = 1;

/// As the undistort stage and a rig's cameras take them.
struct LensParams {
  fs::path lens;
  std::optional<LensModel> model;
  std::string lens_camera;
};
ParamTable lens_params();

struct LensHints {
  /// For a file that does not say.
  std::optional<LensModel> model = {};
  /// Which entry of a Kalibr file with several.
  std::string entry = {};
  /// The user named it, so it must be there.
  bool entry_is_asked = false;
};

LensHints hints_of(const LensParams& params, const std::string& camera);

// In each of these, `name` is for errors.

/// OpenCV FileStorage, ROS camera_info or Kalibr text, whether YAML or XML.
Node parse_lens_keys(std::string text, const fs::path& name);
Lens lens_of(const Node& keys, const fs::path& name, const LensHints& hints);
Lens parse_lens(const std::string& text, const fs::path& name, const LensHints& hints);
Lens read_lens(const LensParams& params, const std::string& camera);
/// The entries of a Kalibr file, and none for any other.
std::vector<std::string> cameras_in_lens_file(const Node& keys);

/// What `lens_of` reads back, if it is told the model.
Node keys_of(const Lens& lens);

/// As OpenCV FileStorage: XML for that extension, and else YAML.
std::string lens_file_text(const Lens& lens, const fs::path& name, double error_px);

}  // namespace camlane::stages
