#pragma once

#include "stages/rig/rig.hpp"
#include "stages/rig/rig_tables.hpp"

namespace camlane::stages {

/// All of a file's errors are refused together.
Rig read_rig(const fs::path& path);
/// `path` names the text in errors, and is where its relative paths start.
Rig parse_rig(const std::string& text, const fs::path& path);

}  // namespace camlane::stages
