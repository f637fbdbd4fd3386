#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// A catalog for one config that is read many times and run side by side. Its plugins are loaded once. All
/// the runs then share each detector, so they take turns at it: few models can be called from two threads at
/// once.
Catalog shared_among_runs(Catalog catalog);

}  // namespace camlane::tools
