#pragma once

#include "api/web/recent_figures.hpp"
#include "pipeline/base/json.hpp"

namespace camlane::api {

/// All that the live page shows but its pictures. Only the server's thread uses it.
class Status {
 public:
  explicit Status(Pipeline& pipeline) : pipeline_(pipeline) {}

  /// With `web.control`, it has the numbers of that stage too.
  Json read(const std::string& stage);

 private:
  Pipeline& pipeline_;
  RecentFigures figures_;
};

}  // namespace camlane::api
