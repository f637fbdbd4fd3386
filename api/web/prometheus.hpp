#pragma once

#include "api/session.hpp"

namespace camlane::api {

/// Counts come from the whole run, and rates and times from the last interval.
std::string prometheus_text(const Report& whole, const Report& recent);

}  // namespace camlane::api
