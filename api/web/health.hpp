#pragma once

#include "api/session.hpp"
#include "api/web/http_server.hpp"

namespace camlane::api {

/// The answer to /healthz. Only `with_names` does it say which parts are failing, and why.
HttpResponse health_of(const Report& report, const Config& config, bool with_names);

}  // namespace camlane::api
