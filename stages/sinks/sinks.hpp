#pragma once

#include "media/outputs/rtsp_server.hpp"
#include "pipeline/files/file_claims.hpp"
#include "pipeline/files/retention.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// What the sinks of one run share.
struct SharedSinkState {
  std::map<std::string, std::shared_ptr<Retention>> retentions;
  std::map<std::string, std::shared_ptr<RtspServer>> servers;
  /// Outputs whose keys have been looked over.
  std::set<std::string> checked;
};

struct SinkSetup {
  Endpoint output;
  std::string feed;
  bool live;
  FileClaims& files;
  SharedSinkState& shared;
  int gpu;

  [[nodiscard]] PathPattern pattern(const std::vector<std::string>& placeholders) const;
  void claim(const PathPattern& pattern) const { files.claim(pattern, output.params.flag("overwrite")); }
  [[nodiscard]] std::string run_name(const PathPattern& pattern) const {
    return pattern.has("run") ? files.run_name(pattern.root()) : "";
  }
};

std::unique_ptr<Sink> make_null_sink(bool download);
std::unique_ptr<Sink> make_raw_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_picture_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_video_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_rtsp_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_fragment_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_display_sink(const SinkSetup& setup);

}  // namespace camlane::stages
