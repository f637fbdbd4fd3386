#pragma once

#include "stages/common.hpp"

namespace camlane::stages {

struct SurroundParams {
  fs::path rig;
  int width = 1200;
  int height = 1600;
  double meters_per_pixel = 0.01;
  bool balance = true;
  /// No key: what a profile has put after the names of a rig's cameras, to repeat them.
  std::string camera_suffix;
};

}  // namespace camlane::stages
