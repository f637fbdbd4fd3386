#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// Repeats or drops cameras until there are this many. A copy, such as "front#2", gets the stages and outputs
/// of its original. Where a join is set up for the config's own cameras, they are repeated as whole rigs,
/// each with joins of its own, and the count is rounded up to that.
void set_camera_count(Config& config, int count, std::vector<std::string>& notes);

/// How many cameras `set_camera_count` adds at a time: all the config's if they make a rig, and else 1.
int cameras_in_rig(const Config& config);

}  // namespace camlane::tools
