#include "pipeline/config/catalog.hpp"

#include "pipeline/base/log.hpp"
#include "pipeline/config/config.hpp"
#include "pipeline/config/param_binding.hpp"

namespace camlane::pipeline {
namespace {

ParamTable sync_params() {
  return {
      param::number(
          "tolerance_ms", &SyncParams::tolerance_ms, 0, 60000,
          "How far ahead of a set's time a frame may be. The default is half a frame of the fastest camera."),
      param::number("timeout_ms", &SyncParams::timeout_ms, 0, 60000,
                    "How long a set waits for a live camera's frame.")};
}

ParamTable log_params() {
  using Settings = log::Settings;
  param::Choices<log::Level> levels;
  for (const std::string& name : log::level_names()) levels.emplace_back(name, log::level_named(name));
  return {
      param::number("interval", &Settings::table_interval_s, 0, kSecondsInDay,
                    "Seconds between tables; 0 leaves only the summary."),
      param::choice("level", &Settings::level, levels, "The least that is logged."),
      param::path("file", &Settings::file, "Also logs to this file, which rotates.").written(),
      param::choice("format", &Settings::format, {{"text", log::Format::text}, {"json", log::Format::json}},
                    "json writes JSON lines to the file, or to standard error if there is none."),
      param::number("max_mb", &Settings::max_mb, 0.001, 1e6, "The size at which the file rotates."),
      param::number("files", &Settings::files, 1, 1000, "How many files are kept.")};
}

}  // namespace

ParamTable Catalog::top_level() const {
  ParamTable table = {
      param::number("version", &Config::version, 1, kConfigVersion, "The format of this file."),
      param::choice("backend", &Config::backend, backend_names(),
                    "Where the stages run. auto takes the GPU if there is one."),
      param::number("gpu", &Config::gpu, 0, 255, "Which card, as `camlane devices` numbers them."),
      param::choice("streams", &Config::streams,
                    {{"per_stage", StreamMode::per_stage}, {"serial", StreamMode::serial}},
                    "serial runs one frame at a time on one stream, for comparison."),
      param::choice(
          "transfers", &Config::transfers,
          {{"auto", Transfers::automatic},
           {"copy", Transfers::copy},
           {"mapped", Transfers::mapped},
           {"nvmm", Transfers::nvmm}},
          "How frames reach the GPU. auto maps them on an integrated GPU, and else copies. nvmm is auto, and "
          "takes a Jetson's decoded and CSI frames with no copy; try it with `doctor --full` first."),
      param::names("plugins", &Config::plugins, "Shared libraries with stages and detectors of your own."),
      param::section("cameras", "The inputs.").required(),
      param::section("stages", "What is done to each frame, in order."),
      param::section("outputs", "Where the results go.")};
  for (const Section& section : sections) table.push_back(section.key);
  return table;
}

void Catalog::add_stage(StageInfo stage) {
  std::erase_if(stages, [&](const StageInfo& known) { return known.type == stage.type; });
  stages.push_back(std::move(stage));
}

Catalog core_catalog(const std::string& camera_uri_help, const std::string& output_uri_help) {
  Catalog catalog;
  catalog.cameras = {
      param::text("name", &CameraConfig::name,
                  "Its name in logs, paths and `cameras` lists. The default is cam0, cam1 and so on."),
      param::text("uri", &CameraConfig::uri, camera_uri_help).required()};
  catalog.outputs = {param::text("uri", &OutputConfig::uri, output_uri_help).required(),
                     param::text("name", &OutputConfig::name,
                                 "Its row in the tables. The default is output, then output-2."),
                     param::text("from", &OutputConfig::from,
                                 "The stage that it takes, or decode. The default is the last."),
                     param::names("cameras", &OutputConfig::cameras, "Limits it to these cameras."),
                     param::flag("overwrite", &OutputConfig::overwrite,
                                 "Replaces existing files. An input is never replaced."),
                     param::number("fps", &OutputConfig::fps, 1e-5, 1e6,
                                   "Takes at most this many frames a second, evenly by capture time.")};
  catalog.sections = {{param::section("sync", "How joins match frames."), sync_params()},
                      {param::section("log", "The log and its tables."), log_params()}};
  return catalog;
}

ParamTable common_stage_params() {
  return {
      param::text("type", &StageConfig::type, "Which stage, as `camlane stages` lists them.").required(),
      param::text("name", &StageConfig::name, "The default is its type; a second of the type gets -2."),
      param::names("from", &StageConfig::from,
                   "The stage that it reads, or decode. The default is the one before. Joins take a list."),
      param::names("cameras", &StageConfig::cameras, "Limits it to these cameras. The rest pass through."),
      param::section("per_camera", "Other parameters for some cameras, by name.")};
}

}  // namespace camlane::pipeline
