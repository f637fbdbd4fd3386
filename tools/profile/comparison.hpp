#pragma once

#include <nlohmann/json.hpp>

#include "tools/common.hpp"

namespace camlane::tools {

/// What `--report` wrote, in this release or an earlier one. Every row of its lists has a name.
struct SavedReport {
  std::string path;
  nlohmann::json json;
};

/// Refuses any other file.
SavedReport read_report(const std::string& path);

/// Tables of both reports' figures, with rows matched by name.
std::string side_by_side(const SavedReport& a, const SavedReport& b);

}  // namespace camlane::tools
