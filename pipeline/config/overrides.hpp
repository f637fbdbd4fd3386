#pragma once

#include "pipeline/config/config.hpp"

namespace camlane::pipeline {

/// Writes out the short forms: a bare URI or type for an item, a missing name, and `null` as an output.
void fill_in_names(Node& root);

/// What follows the = of a --set.
Node parse_value(const std::string& text);

void apply_overrides(Node& root, const Catalog& catalog, const Overrides& overrides, Problems& problems);

}  // namespace camlane::pipeline
