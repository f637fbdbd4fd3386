#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/ids.hpp"
#include "pipeline/metrics/meters.hpp"
#include "pipeline/sink.hpp"

namespace camlane::pipeline {

/// What sources and sinks are given of the run. A stuck GStreamer pipeline is left behind when the run ends,
/// so its callbacks may keep copies of `files` and `meters`, but no reference to the rest.
struct RunContext {
  const Config& config;
  Device& device;
  std::shared_ptr<FileClaims> files;
  /// Where files start playing.
  Nanos start;
  /// Nothing will be run.
  bool check_only;
  std::shared_ptr<Meters> meters;
  /// The config is not the run's first, so what is made for it starts late.
  bool is_change = false;
};

/// A stage for a step that the planner adds.
struct Converter {
  /// For reports.
  std::string type;
  std::unique_ptr<Stage> stage;
};

/// Makes the parts that the pipeline does not know by name.
class Factory {
 public:
  virtual ~Factory() = default;

  virtual std::unique_ptr<Source> make_source(const CameraConfig& camera, const RunContext& context) = 0;
  virtual std::unique_ptr<Sink> make_sink(const OutputConfig& output, const std::string& feed, bool live,
                                          const RunContext& context) = 0;
  /// `kind` is one of the conversions, from `to_rgba` to `rescale`.
  virtual Converter make_converter(StepKind kind, const FrameFormat& source) = 0;

  /// What it has made for a new config is now in use, or else is dropped.
  virtual void end_change(const Config& /*running*/, bool /*is_accepted*/) {}
  /// Every source and sink has finished.
  virtual void end_run() {}
};

}  // namespace camlane::pipeline
