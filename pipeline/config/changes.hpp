#pragma once

#include "pipeline/config/config.hpp"

// A running config and the next: how that is made, and how the two differ.
namespace camlane::pipeline {

// Each gives a config that can take the place of `running`, or refuses: as at the start, or by naming the
// keys that need a restart.

/// Its file again, with the same overrides and no edits.
Config reread(const Config& running);
/// Its text again, with these edits as well.
Config edited(const Config& running, const std::vector<StageEdit>& edits);

/// In place of an earlier one of the same parameter.
void add_edit(std::vector<StageEdit>& edits, const StageEdit& edit);
/// Whether the stages can take all of these as they run.
bool are_tunable(const std::vector<StageEdit>& edits, const Config& config);
/// Like `edited`, for such edits. All else stays as it is, ids included.
Config tuned(const Config& running, const std::vector<StageEdit>& edits);

/// From stages.NAME.KEY=VALUE, stages.NAME.MAP.KEY=VALUE or stages.NAME.per_camera.CAMERA.KEY=VALUE.
StageEdit parse_edit(const std::string& setting, const Config& config);
/// Refuses an unknown stage.
const StageConfig& stage_named(const std::string& name, const Config& config);
/// Refuses any key but one of the stage's own.
const ParamSpec& param_named(const std::string& key, const StageConfig& stage);

// Whether what was made for the one will do for the other, wherever that stands in its config.
bool is_same_camera(const CameraConfig& one, const CameraConfig& other);
bool is_same_output(const OutputConfig& one, const OutputConfig& other);
bool is_same_stage(const StageConfig& one, const StageConfig& other, const std::string& feed);
/// The same, once it is retuned.
bool is_same_but_for_tuning(const StageConfig& one, const StageConfig& other, const std::string& feed);

/// Such as `added camera "rear"`.
std::vector<std::string> list_changes(const Config& before, const Config& after);

}  // namespace camlane::pipeline
