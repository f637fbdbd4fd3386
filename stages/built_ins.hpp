#pragma once

#include "media/decode/decode_budget.hpp"
#include "media/nvmm/nvmm_import.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {

class Recording;
struct SourceSetup;

/// The pipeline's keys, with those of every source, stage and sink that comes with camlane.
Catalog built_in_catalog();

/// Neither a file nor a test picture.
bool is_real_camera(const CameraConfig& camera);

/// Sources and sinks by their URIs, for one run.
class BuiltInFactory : public Factory {
 public:
  std::unique_ptr<Source> make_source(const CameraConfig& camera, const RunContext& context) override;
  std::unique_ptr<Sink> make_sink(const OutputConfig& output, const std::string& feed, bool live,
                                  const RunContext& context) override;
  Converter make_converter(StepKind kind, const FrameFormat& source) override;
  void end_change(const Config& running, bool is_accepted) override;
  void end_run() override;

  /// As `Recording::save_incident`. Refuses if the run does not record.
  fs::path save_incident(std::optional<double> before_s, std::optional<double> after_s);

 protected:
  /// For app://, which only a program that uses the library can feed.
  virtual std::unique_ptr<Source> make_app_source(const CameraConfig& camera, const RunContext& context);

 private:
  std::unique_ptr<Source> make_source_by_scheme(const SourceSetup& setup);

  std::shared_ptr<Recording> recording_;
  std::shared_ptr<DecodeBudget> decode_budget_;
  std::shared_ptr<NvmmImport> nvmm_;
  bool reads_standard_input_ = false;
  SharedSinkState shared_;
};

}  // namespace camlane::stages
