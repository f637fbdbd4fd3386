#pragma once

#include "media/decode/decode_budget.hpp"
#include "media/nvmm/nvmm_import.hpp"
#include "stages/sources/camera_params.hpp"

namespace camlane::stages {

class CameraRecorder;

struct SourceSetup {
  CameraConfig camera;
  const RunContext& context;
  /// Null unless the run records. A source that has compressed frames gives them to it.
  std::shared_ptr<CameraRecorder> recorder;
  std::shared_ptr<DecodeBudget> decode_budget;
  /// Null unless `transfers: nvmm` is set and can work.
  std::shared_ptr<NvmmImport> nvmm;

  [[nodiscard]] const ModeParams& mode() const { return camera.params.get<ModeParams>(); }
  [[nodiscard]] const PaceParams& pace() const { return camera.params.get<PaceParams>(); }
};

std::unique_ptr<Source> make_test_source(const SourceSetup& setup);
std::unique_ptr<Source> make_video_file_source(const SourceSetup& setup, const fs::path& path);
ParamTable video_file_params();
std::unique_ptr<Source> make_picture_source(const SourceSetup& setup, std::vector<fs::path> files);
/// `folder` is one camera's, inside a recording.
std::unique_ptr<Source> make_recording_source(const SourceSetup& setup, const fs::path& folder);
/// Null unless `replay` has chosen a span of recordings for this camera.
std::unique_ptr<Source> make_replayed_source(const SourceSetup& setup);
/// Makes a live camera of a file: `live: true`.
std::unique_ptr<Source> make_paced_source(std::unique_ptr<Source> file, const SourceSetup& setup);
std::unique_ptr<Source> make_network_source(const SourceSetup& setup);
ParamTable network_params();
/// Refuses a scheme that only GStreamer's own elements take, with the line for it. Returns for any other.
void point_to_fragment(const std::string& uri);
std::unique_ptr<Source> make_v4l2_source(const SourceSetup& setup, const fs::path& device);
std::unique_ptr<Source> make_csi_source(const SourceSetup& setup);
std::unique_ptr<Source> make_fragment_source(const SourceSetup& setup);

}  // namespace camlane::stages
