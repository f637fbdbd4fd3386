#include "api/session.hpp"

#include "api/web/web_server.hpp"

namespace camlane::api {

void configure_log(const Config& config, bool to_file) {
  const Params& params = config.log;
  for (const Endpoint& camera : config.cameras) {
    if (std::error_code error;
        params.has("file") &&
        fs::equivalent(params.text("file"), resolve_path(camera.folder, camera.uri), error))
      refuse("log: {} is an input of this run, and is never written to", params.text("file"));
  }
  const bool json = params.text("format") == "json" && (to_file || !params.has("file"));
  log::configure({log::level_named(params.text("level")), to_file ? params.text("file") : "", json,
                  params.number("max_mb"), params.integer("files")});
}

std::shared_ptr<Device> open_device_for(const Config& config) {
  return open_device(config.top.text("backend"), config.top.integer("gpu"));
}

Session::Session(Config config, std::shared_ptr<Device> device, Factory& factory, RunOptions options)
    : pipeline_(std::move(config), std::move(device), factory, std::move(options)) {
  if (pipeline_.config().web) web_ = std::make_unique<WebServer>(pipeline_);
}

Session::~Session() {
  // The previews take frames until the end.
  pipeline_.request_stop();
  if (started_) pipeline_.wait();
}

void Session::start() {
  if (web_) web_->listen();
  pipeline_.start();
  started_ = true;
}

}  // namespace camlane::api
