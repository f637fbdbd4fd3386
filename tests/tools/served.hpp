#pragma once

#include <httplib.h>

#include "tests/support/media.hpp"

namespace camlane::tests {

/// A run with its live page on a free port.
class Served : public OnBackends {
 protected:
  void serve(const std::string& config, const std::string& web = "") {
    write("c.yaml", config + "\nlog: {interval: 0}\nweb: {listen: '127.0.0.1:" + port + "', " + web + "}");
    running = start(camlane("run c.yaml"));
    ASSERT_TRUE(running->logs("the live page is at", 90)) << running->log();
    client.set_read_timeout(60);
  }

  httplib::Response get(const std::string& path, const httplib::Headers& headers = {}) {
    const httplib::Result result = client.Get(path.c_str(), headers);
    return result ? *result : httplib::Response();
  }

  bool becomes_healthy() {
    return eventually([&] { return get("/healthz").status == 200; }, 90);
  }

  const std::string port = free_port();
  httplib::Client client{"127.0.0.1", std::stoi(port)};
  std::unique_ptr<Process> running;
};

}  // namespace camlane::tests
