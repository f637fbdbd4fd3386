#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// Bytes a second, measured now. The link's are 0 without a GPU.
struct MachineLimits {
  double upload = 0;
  double download = 0;
  /// Read and written together.
  double memory = 0;
};

MachineLimits measure_limits(const Device& device);

/// A Jetson's nvpmodel mode; empty elsewhere. `root` is where to look, for tests.
std::string power_mode(const fs::path& root = "/");

}  // namespace camlane::tools
