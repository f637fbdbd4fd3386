#pragma once

#include "pipeline/pipeline.hpp"

namespace camlane::api {

/// What an operator can ask of a running pipeline, whether by a signal, a request or a call. Each logs what
/// came of it, and throws a Refusal if it did nothing. Any thread may call them, and they can take seconds.
class Control {
 public:
  Control(pipeline::Pipeline& pipeline, pipeline::Factory& factory)
      : pipeline_(pipeline), factory_(factory) {}

  pipeline::Changes reload();
  pipeline::Changes edit(const std::vector<pipeline::StageEdit>& edits);
  /// What is not given comes from the config. Returns the incident's folder.
  std::filesystem::path save_incident(std::optional<double> before_s, std::optional<double> after_s);

 private:
  pipeline::Pipeline& pipeline_;
  pipeline::Factory& factory_;
};

}  // namespace camlane::api
