#pragma once

#include "pipeline/config/tables.hpp"
#include "pipeline/stage.hpp"

namespace camlane::pipeline {

/// The name of a camera's decoded picture in `from`.
inline constexpr const char* kDecode = "decode";

/// An item of one of the config's lists.
struct Entry {
  std::string name;
  Params params;
  /// File, line and item, to start an error with.
  std::string where;
};

/// A camera or an output.
struct Endpoint : Entry {
  std::string uri;
  /// Where a relative path in `uri` starts.
  fs::path folder;
};

struct StageConfig : Entry {
  StageInfo info;
  std::vector<std::string> from;
  std::map<std::string, Params> per_camera;

  [[nodiscard]] const Params& params_for(const std::string& camera) const {
    return per_camera.contains(camera) ? per_camera.at(camera) : params;
  }
};

/// A config whose values are in range and whose names all refer to something.
struct Config {
  fs::path file;
  Params top;
  std::vector<Endpoint> cameras;
  std::vector<StageConfig> stages;
  std::vector<Endpoint> outputs;
  Params sync;
  Params log;
  std::optional<Params> record;
  std::optional<Params> web;
};

/// What the command line changes. It applies before variables are read, so what it replaces needs none.
struct Overrides {
  /// PATH=VALUE
  std::vector<std::string> sets = {};
  std::vector<std::string> outputs = {};
  std::string web = {};
  bool overwrite = false;
  /// Leaves out `record`, `web` and `max_gb`, as replay and profile do.
  bool harmless = false;
  /// Gives the files that feed these cameras, by name. The others keep their `uri`.
  std::function<std::map<std::string, std::string>(const std::vector<std::string>& cameras)> feed_cameras =
      {};
};

Config load_config(const fs::path& file, const std::vector<StageInfo>& stages,
                   const Overrides& overrides = {});

/// `file` only names the text in errors, and is where its relative paths start.
Config parse_config(const std::string& text, const fs::path& file, const std::vector<StageInfo>& stages,
                    const Overrides& overrides = {});

std::string config_schema(const std::vector<StageInfo>& stages);

}  // namespace camlane::pipeline
