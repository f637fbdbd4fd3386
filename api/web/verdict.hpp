#pragma once

#include "api/web/recent_figures.hpp"

namespace camlane::api {

/// Whether the pipeline keeps up.
struct Verdict {
  /// `unknown`, `good`, `tight` or `behind`.
  std::string level;
  std::string text;
  /// The stage to look at, where one matters.
  std::string stage = {};
};

/// `report` has the recent figures. `is_paced` is false where files are read as fast as they can be.
Verdict verdict_on(const Report& report, const RecentFigures& figures, bool is_paced);

}  // namespace camlane::api
