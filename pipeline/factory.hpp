#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/sink.hpp"

namespace camlane::pipeline {

struct RunContext {
  const Config& config;
  Device& device;
  FileClaims& files;
  /// Where files start playing.
  Nanos start;
  /// Nothing will be run.
  bool check_only;
  /// See `Meters::report_failing`.
  std::function<void(const std::string& part, const std::string& message)> report_failing;
};

/// Makes the parts that the pipeline does not know by name.
class Factory {
 public:
  virtual ~Factory() = default;

  virtual std::unique_ptr<Source> make_source(const CameraConfig& camera, const RunContext& context) = 0;
  virtual std::unique_ptr<Sink> make_sink(const OutputConfig& output, const std::string& feed, bool live,
                                          const RunContext& context) = 0;
  /// The stage for the steps that the planner adds. `target` differs from `source` in one way.
  virtual std::unique_ptr<Stage> make_converter(const FrameFormat& source, const FrameFormat& target) = 0;
};

}  // namespace camlane::pipeline
