#pragma once

#include "stages/common.hpp"

namespace camlane::stages {

inline constexpr int kRigVersion = 1;

/// The keys of a rig file's "" (top level), "vehicle", "cameras" or "ground_points".
ParamTable rig_table(const std::string& section);

}  // namespace camlane::stages
