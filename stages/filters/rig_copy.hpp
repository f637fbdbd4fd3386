#pragma once

#include "stages/common.hpp"

namespace camlane::stages {

/// No key: what a profile has put after the names of a rig's cameras and joins, to repeat them.
struct RigCopy {
  std::string suffix;
};

/// The name that the config gave a feed, for a stage with these parameters.
inline std::string configured_name(const std::string& feed, const Params& params) {
  const std::string suffix = params.has<RigCopy>() ? params.get<RigCopy>().suffix : "";
  return feed.ends_with(suffix) ? feed.substr(0, feed.size() - suffix.size()) : feed;
}

}  // namespace camlane::stages
