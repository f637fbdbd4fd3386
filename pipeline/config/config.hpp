#pragma once

#include "pipeline/config/catalog.hpp"
#include "pipeline/stage.hpp"

namespace camlane::pipeline {

/// The name of a camera's decoded picture in `from`.
inline constexpr const char* kDecode = "decode";

inline constexpr int kConfigVersion = 1;

/// The cameras that a stage or an output is for. With no list, it is for all.
using CameraList = std::optional<std::vector<std::string>>;

// In each of these, `where` is the file, line and item, to start an error with, and `params` has the keys
// that are not the pipeline's own. A relative path in a `uri` starts at `folder`.

struct CameraConfig {
  std::string name;
  std::string uri;
  fs::path folder;
  std::string where;
  Params params;
};

// A stage's or an output's `id` is its place in the first config of a run, and stays with it after that.

struct OutputConfig {
  int id = 0;
  std::string name;
  std::string uri;
  std::string from;
  CameraList cameras;
  bool overwrite = false;
  std::optional<double> fps;
  fs::path folder;
  std::string where;
  Params params;
};

struct StageConfig {
  int id = 0;
  std::string name;
  /// As it was typed. `info` has what it means.
  std::string type;
  std::vector<std::string> from;
  CameraList cameras;
  std::string where;
  StageInfo info;
  Params params;
  std::map<std::string, Params> per_camera;
  /// Its entry in the file, with the overrides and edits, and with variables still by name.
  Node typed;

  [[nodiscard]] const Params& params_for(const std::string& camera) const {
    return per_camera.contains(camera) ? per_camera.at(camera) : params;
  }
};

enum class StreamMode { per_stage, serial };
enum class Transfers { automatic, copy, mapped, nvmm };

/// The `sync` section.
struct SyncParams {
  std::optional<double> tolerance_ms;
  double timeout_ms = 100;
};

struct ConfigOrigin;

/// A config whose values are in range and whose names all refer to something.
struct Config {
  fs::path file;
  int version = kConfigVersion;
  Backend backend = Backend::automatic;
  int gpu = 0;
  StreamMode streams = StreamMode::per_stage;
  Transfers transfers = Transfers::automatic;
  std::vector<std::string> plugins;
  std::vector<CameraConfig> cameras;
  std::vector<StageConfig> stages;
  std::vector<OutputConfig> outputs;
  /// The structs of the sections that it has.
  Params sections;
  /// By section, for those that it has.
  std::map<std::string, ParamValues> section_values;
  std::shared_ptr<const ConfigOrigin> origin;

  /// The defaults, if it lacks that section.
  template <class Struct>
  [[nodiscard]] Struct section() const {
    return sections.has<Struct>() ? sections.get<Struct>() : Struct();
  }
};

/// A new value for one of a stage's parameters.
struct StageEdit {
  std::string stage;
  /// Empty for all of them.
  std::string camera;
  std::string key;
  /// Null leaves the key out, for all the cameras.
  Node value;
};

/// What the command line changes. It applies before variables are read, so what it replaces needs none.
struct Overrides {
  /// PATH=VALUE
  std::vector<std::string> sets = {};
  /// By path: text that is neither YAML nor a place for variables. `sets` beat these.
  std::map<std::string, std::string> literals = {};
  std::vector<std::string> outputs = {};
  bool overwrite = false;
  /// In place of the current folder, for a program that may leave that while it runs.
  fs::path working_folder = {};
  /// Where the relative paths of all that is written start, if not at the config or the current folder.
  fs::path output_folder = {};
  /// Applies `InReplay` to the sections and the outputs.
  bool for_replay = false;
  /// Gives the files that feed these cameras, by name, and applies `InReplay` to them. The others keep their
  /// `uri`.
  std::function<std::map<std::string, std::string>(const std::vector<std::string>& cameras)> feed_cameras =
      {};
  /// These come after all else.
  std::vector<StageEdit> edits = {};
};

/// What a config was read from, so that it can be read again.
struct ConfigOrigin {
  std::string text;
  /// Whether that came from the config's `file`.
  bool is_from_file = false;
  /// With its plugins' stage types.
  Catalog catalog;
  Overrides overrides;
};

Config load_config(const fs::path& file, const Catalog& catalog, const Overrides& overrides = {});
/// `file` only names the text in errors, and is where its relative paths start.
Config parse_config(const std::string& text, const fs::path& file, const Catalog& catalog,
                    const Overrides& overrides = {});
Config read_config(ConfigOrigin origin, const fs::path& file);

}  // namespace camlane::pipeline
