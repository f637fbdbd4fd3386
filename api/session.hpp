#pragma once

#include "api/control.hpp"
#include "pipeline/pipeline.hpp"
#include "stages/built_ins.hpp"

namespace camlane::api {

using namespace pipeline;  // NOLINT(google-build-using-namespace): the API works in the pipeline's terms.

// Not the public types of these names.
using pipeline::Frame;
using pipeline::Pipeline;

class WebServer;

struct Extensions;

/// The built-in keys, the live page's, and the user's own stages and detectors.
Catalog full_catalog(const Extensions& extensions);
Catalog full_catalog();

/// The config's `log`. Its file is left out unless `to_file`.
log::Settings log_settings_of(const Config& config, bool to_file);
std::shared_ptr<Device> open_device_for(const Config& config);

/// A pipeline and its live page, as both the program and the library run them.
class Session {
 public:
  Session(Config config, std::shared_ptr<Device> device, Factory& factory, RunOptions options);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Pipeline& pipeline() { return pipeline_; }
  Control& control() { return control_; }
  /// Follows `pipeline().plan()`.
  void start();

 private:
  Pipeline pipeline_;
  Control control_;
  std::unique_ptr<WebServer> web_;
};

}  // namespace camlane::api
