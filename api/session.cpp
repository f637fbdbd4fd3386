#include "api/session.hpp"

#include "api/own/extensions.hpp"
#include "api/web/web_server.hpp"

namespace camlane::api {

Catalog full_catalog() { return full_catalog({}); }

Catalog full_catalog(const Extensions& extensions) {
  Catalog catalog = stages::built_in_catalog();
  catalog.sections.push_back(web_section());
  add_extensions(extensions, catalog);
  return catalog;
}

log::Settings log_settings_of(const Config& config, bool to_file) {
  auto settings = config.section<log::Settings>();
  for (const CameraConfig& camera : config.cameras) {
    std::error_code error;
    if (fs::equivalent(settings.file, resolve_path(camera.folder, camera.uri), error))
      refuse("log: {} is an input of this run, and is never written to", settings.file.string());
  }
  if (!to_file && !settings.file.empty()) {
    // The format is the file's, and not for standard error.
    settings.file.clear();
    settings.format = log::Format::text;
  }
  return settings;
}

std::shared_ptr<Device> open_device_for(const Config& config) {
  return open_device(config.backend, config.gpu);
}

Session::Session(Config config, std::shared_ptr<Device> device, Factory& factory, RunOptions options)
    : pipeline_(std::move(config), std::move(device), factory, std::move(options)),
      control_(pipeline_, factory) {
  if (pipeline_.config().sections.has<WebParams>()) web_ = std::make_unique<WebServer>(pipeline_, control_);
}

Session::~Session() {
  // The previews take frames until the end.
  pipeline_.stop();
}

void Session::start() {
  if (web_) web_->listen();
  pipeline_.start();
  if (web_) web_->serve();
}

}  // namespace camlane::api
