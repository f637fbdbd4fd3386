#pragma once

#include "pipeline/base/json.hpp"
#include "stages/common.hpp"

// Files that a user gives the live page, as parts of a draft. No file that they name is opened.
namespace camlane::stages {

/// A lens file with only the keys that can matter, since some also list every corner of every board.
/// Refuses what is no lens file.
std::string lens_text_for_draft(const std::string& text, const fs::path& name);

/// A rig file as a draft. Only the config's own may read the environment.
Json draft_of_rig(const std::string& text, const fs::path& name, bool is_the_configs);

}  // namespace camlane::stages
