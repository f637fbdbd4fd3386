#pragma once

#include "stages/common.hpp"

namespace camlane::stages {

struct CalibrationRequest {
  /// Pictures, patterns, folders or videos.
  std::vector<std::string> inputs;
  /// Inner corners.
  Size board;
  bool fisheye = true;
  /// Only its extension is used.
  fs::path output;
};

struct Calibration {
  std::string file_text;
  std::string summary;
};

/// Logs each picture that it skips, and poor coverage. Refuses if too few show the board.
Calibration calibrate_lens(const CalibrationRequest& request);

}  // namespace camlane::stages
