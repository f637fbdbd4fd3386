#pragma once

#include "media/outputs/rtsp_server.hpp"
#include "media/uri.hpp"
#include "pipeline/files/file_claims.hpp"
#include "pipeline/files/retention.hpp"
#include "stages/common.hpp"
#include "stages/sinks/written_names.hpp"

namespace camlane::stages {

inline constexpr const char* kStandardOutput = "-";

class LineFile;

/// What the sinks of one run share.
struct SharedSinkState {
  /// Each holds its ledger's lock, which a later output of that path needs.
  void drop_unused_retentions() {
    std::erase_if(retentions, [](const auto& entry) { return entry.second.use_count() == 1; });
  }

  /// By the output's id and URI.
  std::map<std::pair<int, std::string>, std::shared_ptr<Retention>> retentions;
  std::map<std::string, std::weak_ptr<RtspServer>> servers;
  std::map<std::string, std::weak_ptr<LineFile>> line_files;
  /// Each feed of each video output holds a copy, so that they can be counted.
  std::shared_ptr<int> encoders = std::make_shared<int>();
  std::shared_ptr<WrittenNames> written_names = std::make_shared<WrittenNames>();
  /// Outputs whose keys have been looked over.
  std::set<std::string> checked;
};

struct SinkSetup {
  OutputConfig output;
  std::string feed;
  bool live;
  FileClaims& files;
  SharedSinkState& shared;
  Device& device;
  /// It is made for a config that may yet be refused.
  bool is_change = false;

  [[nodiscard]] PathPattern pattern(const std::vector<std::string>& placeholders) const {
    return {output.folder, path_of(output.uri), feed, placeholders};
  }
  /// Then older files are neither refused nor replaced: a clock that is not yet set repeats at every boot.
  [[nodiscard]] bool follows_wall_clock(const PathPattern& pattern) const {
    return live && pattern.has("time");
  }
  void claim(const PathPattern& pattern, const std::string& shared_as = "") const {
    files.claim(pattern, output.overwrite || follows_wall_clock(pattern), shared_as);
  }
  [[nodiscard]] std::string run_name(const PathPattern& pattern) const {
    return pattern.has("run") ? files.run_name(pattern.root()) : "";
  }
};

struct EveryParams {
  int every = 1;
};

ParamTable null_params();
ParamTable every_params();
ParamTable jpeg_params();
/// Of video files and RTSP.
ParamTable encoding_params();
ParamTable segment_params();

std::unique_ptr<Sink> make_null_sink(const SinkSetup& setup);
/// Takes frames to the host and no further, in place of an output that cannot run without writing.
std::unique_ptr<Sink> make_discarding_sink();
std::unique_ptr<Sink> make_raw_sink(const SinkSetup& setup);
/// To standard output.
std::unique_ptr<Sink> make_y4m_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_jsonl_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_picture_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_video_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_rtsp_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_fragment_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_display_sink(const SinkSetup& setup);

}  // namespace camlane::stages
