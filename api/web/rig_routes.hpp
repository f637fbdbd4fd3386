#pragma once

#include "api/session.hpp"
#include "api/web/http_server.hpp"
#include "api/worker.hpp"
#include "stages/rig/rig_draft.hpp"

namespace camlane::api {

/// The routes of the calibration view. They change nothing in the run.
class RigRoutes {
 public:
  explicit RigRoutes(Pipeline& pipeline) : pipeline_(pipeline) {}

  static bool has(const HttpRequest& request);
  /// It does not wait.
  void answer(const HttpRequest& request, const HttpReply& reply);

 private:
  Json serve(const HttpRequest& request);
  stages::RigDraft::Stills take_stills(const std::vector<std::string>& cameras);

  Pipeline& pipeline_;
  Worker worker_;
};

}  // namespace camlane::api
