#pragma once

#include "tools/cli/command_line.hpp"
#include "tools/common.hpp"

namespace camlane::tools {

// Each command returns its exit status, or throws: a Refusal for 2, and anything else for 1.

/// What the commands that take a config share.
struct ConfigFlags {
  std::string path;
  std::string backend;
  std::string log_level;
  std::string web;
  Overrides overrides;
  MakeCatalog make_catalog;

  /// With the flags that stand for a key of the config.
  [[nodiscard]] Overrides all_overrides() const;
  [[nodiscard]] Config load() const;
};

struct RunFlags {
  ConfigFlags config;
  std::optional<std::int64_t> frames;
  std::optional<double> duration;
  std::string report;
  std::string trace;
  bool exit_if_camera_fails = false;
  Nanos launched = now();
};

/// Times as they were typed. An empty one leaves that end open.
struct SpanFlags {
  std::string from;
  std::string to;
};

struct ReplayFlags {
  std::vector<std::string> files;
  bool realtime = false;
  std::optional<double> start;
  SpanFlags span;
};

struct ClipFlags {
  std::string recordings;
  SpanFlags span;
  std::vector<std::string> cameras;
  std::string output;
};

struct BatchFlags {
  std::vector<std::string> inputs;
  std::string output;
  /// 0 lets it choose.
  int jobs = 0;
  std::vector<int> gpus;
  /// "I/N"
  std::string shard;
};

struct ProfileFlags {
  /// 0 keeps the config's.
  int cameras = 0;
  bool require_realtime = false;
};

struct BenchFlags {
  std::vector<std::string> stages;
  std::vector<std::string> sizes;
  int threads = 0;
  int gpu = 0;
  bool variants = false;
  bool sweep = false;
  bool gpu_only = false;
  /// A file, or - for standard output in place of the table.
  std::string json;
};

struct DoctorFlags {
  bool full = false;
  std::string report = "camlane-doctor.json";
  /// As in `Launcher`.
  std::vector<std::string> own_command;
  /// The whole command line, which `--full` gives to its child processes along with the next two.
  std::vector<std::string> arguments;
  std::string part;
  std::string scratch;
};

struct CalibrateFlags {
  std::vector<std::string> inputs;
  std::string board;
  std::string model = "fisheye";
  std::string output;
  bool overwrite = false;
};

int run_command(const RunFlags& flags);
int replay_command(RunFlags flags, const ReplayFlags& replay);
int check_command(const ConfigFlags& flags);
int batch_command(const RunFlags& flags, const BatchFlags& batch);
int info_command(const std::string& path, bool as_json);
int clip_command(const ClipFlags& flags);
int profile_command(RunFlags flags, const ProfileFlags& profile);
int compare_command(const std::string& first, const std::string& second);
int bench_command(BenchFlags flags);
int doctor_command(const ConfigFlags& flags, const DoctorFlags& doctor);
int devices_command();
int stages_command(const std::string& type, bool markdown);
int init_command(std::string path, bool overwrite);
int calibrate_command(const CalibrateFlags& flags);

/// Runs a loaded config to its end, with the summary, the report and the trace.
int run_config(Config config, const RunFlags& flags, RunOptions options);

/// "1920x1080"
Size parse_size(const std::string& text, const char* flag);
/// To standard output.
void print(const std::string& text);

}  // namespace camlane::tools
