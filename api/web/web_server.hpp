#pragma once

#include "api/session.hpp"

namespace camlane::api {

struct WebParams {
  std::string listen = "127.0.0.1:8080";
  std::string token;
  bool control = false;
};
Section web_section();

/// The live page, the report, metrics and snapshots of one pipeline.
class WebServer {
 public:
  /// Before the pipeline is planned. Refuses an address that needs a token and has none.
  WebServer(Pipeline& pipeline, Control& control);
  ~WebServer();
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;

  /// Refuses a port that is taken. Clients wait in the socket's queue until `serve`.
  void listen();
  /// Once the pipeline has started, since one that has not refuses every change.
  void serve();

 private:
  class Routes;
  std::unique_ptr<Routes> routes_;
};

}  // namespace camlane::api
