#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// Digests of what shapes a config's results, besides the input.
struct Fingerprint {
  /// Of all in the config, the files that it names included. Comments, the log and the backend are no part.
  std::string config;
  /// Of the files of the cameras that the input does not feed.
  std::string other_videos;
};

Fingerprint fingerprint_of(const Config& config, const Catalog& catalog);

}  // namespace camlane::tools
