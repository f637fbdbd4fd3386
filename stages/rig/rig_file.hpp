#pragma once

#include "stages/rig/rig.hpp"
#include "stages/rig/rig_tables.hpp"

namespace camlane::stages {

/// All of a file's errors are refused together.
Rig read_rig(const fs::path& path);
/// `path` names the text in errors, and is where its relative paths start.
Rig parse_rig(const std::string& text, const fs::path& path);

/// An outline is checked as far as it can be with no other file, so its cameras have no lens and no fit.
enum class RigDepth { outline, whole };
Rig rig_of(const Node& root, Problems& problems, RigDepth depth);

}  // namespace camlane::stages
