#pragma once

#include "pipeline/stage.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

StageInfo rgba_stage();
StageInfo bilateral_stage();
StageInfo gray_stage();
StageInfo flip_stage();
StageInfo crop_stage();
StageInfo resize_stage();
StageInfo erode_stage();
StageInfo dilate_stage();
StageInfo add_stage();
StageInfo stats_stage();
StageInfo mosaic_stage();
StageInfo undistort_stage();
StageInfo surround_stage();
StageInfo rotate_stage();
StageInfo adjust_stage();
StageInfo denoise_stage();
StageInfo guides_stage();
StageInfo overlay_stage();
StageInfo mask_stage();

/// See `Factory::make_converter`.
Converter make_converter(StepKind kind, const FrameFormat& source);

}  // namespace camlane::stages
