#pragma once

#include "api/control.hpp"
#include "api/web/http_server.hpp"
#include "api/worker.hpp"

namespace camlane::api {

/// The routes that change something: a reload, a stage's parameters, and an incident.
class ControlRoutes {
 public:
  ControlRoutes(pipeline::Pipeline& pipeline, Control& control) : pipeline_(pipeline), control_(control) {}

  static bool has(const std::string& path);
  /// It does not wait.
  void answer(const HttpRequest& request, const HttpReply& reply);

 private:
  Worker& worker_for(const HttpRequest& request);
  HttpResponse serve(const HttpRequest& request);

  pipeline::Pipeline& pipeline_;
  Control& control_;
  Worker changes_;
  /// Their own, so that a slow reload moves neither an incident's moment nor a steering angle's.
  Worker incidents_;
  Worker tunes_;
};

}  // namespace camlane::api
