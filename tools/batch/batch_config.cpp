#include "tools/batch/batch_config.hpp"

#include "media/files/file_selection.hpp"
#include "media/uri.hpp"
#include "stages/recording/index.hpp"
#include "stages/sinks/sinks.hpp"
#include "stages/sources/camera_params.hpp"
#include "stages/sources/path_source.hpp"
#include "tools/batch/shared_catalog.hpp"
#include "tools/cli/replayed_recordings.hpp"

namespace camlane::tools {
namespace {

using CameraFiles = std::map<std::string, std::string>;

// A trial's input and folder. Neither is opened.
constexpr const char* kTrialInput = "/dev/null";
constexpr const char* kTrialFolder = "DIR/NAME";

bool is_in_trial_folder(const fs::path& path) {
  return path.lexically_normal().native().starts_with(std::string(kTrialFolder) + "/");
}

void refuse_if_outside(const std::string& where, const fs::path& path) {
  if (is_in_trial_folder(path)) return;
  refuse(
      "{}: every input would write {}; give it a relative path, which batch puts in each input's own folder",
      where, path.lexically_normal().string());
}

void refuse_shared_files(const StageConfig& stage, const Params& params) {
  for (const auto& [key, value] : params.values()) {
    const ParamSpec* spec = find_param(stage.info.params, key);
    if (spec != nullptr && spec->is_written) refuse_if_outside(stage.where, std::get<std::string>(value));
  }
}

void refuse_what_inputs_would_share(const Config& config) {
  for (const OutputConfig& output : config.outputs) {
    if (output.uri == stages::kStandardOutput || lower(output.uri) == "display" ||
        !media::names_a_path(output.uri)) {
      refuse(
          "{}: all the inputs would share this output, and batch takes only files and null; leave it out, or "
          "name the outputs with --output",
          output.where);
    }
    refuse_if_outside(output.where, resolve_path(output.folder, media::path_of(output.uri)));
  }
  for (const StageConfig& stage : config.stages) {
    refuse_shared_files(stage, stage.params);
    for (const auto& [camera, params] : stage.per_camera) refuse_shared_files(stage, params);
  }
  if (config.section_values.contains("web")) refuse("web: a batch has no live page");
}

bool plays_a_file(const CameraConfig& camera) {
  if (camera.uri == media::kStandardInput || !media::names_a_path(camera.uri)) return false;
  const fs::path path = stages::path_of_camera(camera);
  std::error_code error;
  return path == kTrialInput || !(stages::is_video_device(path) || fs::is_other(path, error));
}

/// Nothing but the end of its cameras ends an input's replay.
void refuse_endless_cameras(const Config& config) {
  for (const CameraConfig& camera : config.cameras) {
    if (!plays_a_file(camera)) {
      refuse(
          "{}: it is not a file, so it might never end, and a video file feeds only the first camera; use a "
          "config with one camera, or a recording's runs as the inputs",
          camera.where);
    }
    if (camera.params.get<stages::PaceParams>().loop)
      refuse("{}: it loops, so the batch would never end; take its \"loop\" out", camera.where);
  }
}

void rehearse_without_input(Config config, const std::shared_ptr<Device>& device) {
  // The inputs' own runs give the warnings.
  const log::Scope quiet(log::open({.level = log::Level::off}, {}));
  stages::BuiltInFactory factory;
  const Pipeline pipeline(std::move(config), device, factory, {.discard = true, .check_only = true});
}

}  // namespace

BatchConfig::BatchConfig(const ConfigFlags& flags, const std::vector<BatchInput>& inputs)
    : file_(flags.path),
      text_(read_text_file(file_, "config")),
      catalog_(shared_among_runs(flags.make_catalog ? flags.make_catalog(file_) : full_catalog())),
      overrides_(flags.all_overrides()) {
  overrides_.for_replay = true;
  for (const BatchInput& input : inputs) trials_.try_emplace(input.kind);
  try_each_kind([this](InputKind kind, Trial& trial) {
    trial.config = parse(kTrialFolder, [kind](const std::vector<std::string>& cameras) {
      CameraFiles files = {{cameras.front(), kTrialInput}};
      if (kind == InputKind::run) {
        for (const std::string& camera : cameras) files[camera] = kTrialInput;
      }
      return files;
    });
    refuse_what_inputs_would_share(*trial.config);
    refuse_endless_cameras(*trial.config);
    trial.fingerprint = fingerprint_of(*trial.config, catalog_);
  });
}

void BatchConfig::rehearse(const std::shared_ptr<Device>& device) {
  try_each_kind([&](InputKind /*kind*/, Trial& trial) { rehearse_without_input(*trial.config, device); });
}

/// A stray file among a rig's recordings should fail alone.
void BatchConfig::try_each_kind(const std::function<void(InputKind, Trial&)>& attempt) {
  bool suits_any = false;
  for (auto& [kind, trial] : trials_) {
    try {
      if (trial.refusal.empty()) attempt(kind, trial);
    } catch (const Refusal& refusal) {
      trial.refusal = refusal.what();
    }
    suits_any |= trial.refusal.empty();
  }
  if (!suits_any) throw Refusal(trials_.rbegin()->second.refusal);
}

const Config& BatchConfig::sample() const {
  const auto suited = std::find_if(trials_.begin(), trials_.end(),
                                   [](const auto& entry) { return entry.second.refusal.empty(); });
  return suited->second.config.value();
}

bool BatchConfig::has_log_for_each_input() const {
  return is_in_trial_folder(sample().section<log::Settings>().file);
}

log::Settings BatchConfig::log_settings() const {
  const fs::path file = sample().section<log::Settings>().file;
  if (file.is_relative() && !file.empty()) refuse_if_outside("log", file);
  return log_settings_of(sample(), !has_log_for_each_input());
}

Config BatchConfig::for_input(const BatchInput& input, const fs::path& folder) const {
  if (const std::string& refusal = trials_.at(input.kind).refusal; !refusal.empty()) throw Refusal(refusal);
  return parse(folder, [input](const std::vector<std::string>& cameras) {
    if (input.kind == InputKind::file) return CameraFiles{{cameras.front(), input.path.string()}};
    CameraFiles folders = match_recording(input.path, cameras);
    if (folders.empty()) refuse("its {} has gone", stages::kIndexName);
    return folders;
  });
}

Config BatchConfig::parse(const fs::path& folder, const decltype(Overrides::feed_cameras)& feed) const {
  Overrides overrides = overrides_;
  overrides.output_folder = folder;
  overrides.feed_cameras = feed;
  return parse_config(text_, file_, catalog_, overrides);
}

}  // namespace camlane::tools
