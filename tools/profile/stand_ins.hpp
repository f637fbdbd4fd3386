#pragma once

#include "tools/scratch_folder.hpp"

namespace camlane::tools {

/// Turns a config's cameras into feeds that run flat out and for ever, and still need the same decoders.
class StandIns {
 public:
  StandIns(Config& config, const std::shared_ptr<Device>& device);

  /// What stands in for each live camera.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::string replace(CameraConfig& camera, const Config& config,
                      const std::shared_ptr<Device>& device) const;
  std::string make_up(CameraConfig& camera, const std::string& why_absent,
                      const std::shared_ptr<Device>& device) const;

  /// For the samples.
  std::optional<ScratchFolder> folder_;
  std::vector<std::string> notes_;
};

}  // namespace camlane::tools
