#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// A digest of all in a config that shapes its results, the files that it names included. Comments, the log
/// and the backend are no part of it.
std::string fingerprint_of(const Config& config, const Catalog& catalog);

}  // namespace camlane::tools
