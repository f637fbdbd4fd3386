#pragma once

#include "stages/common.hpp"

// The keys that several kinds of camera share.
namespace camlane::stages {

enum class CameraCodec { h264, h265, mjpeg, raw };

/// What a camera is asked for, or is said to give.
struct ModeParams {
  std::optional<int> width;
  std::optional<int> height;
  std::optional<double> fps;
  std::optional<CameraCodec> codec;

  /// 0 for a side that is not given.
  [[nodiscard]] Size size() const { return {width.value_or(0), height.value_or(0)}; }
  [[nodiscard]] bool has_size() const { return width && height; }
};
ParamTable mode_params();
param::Choices<CameraCodec> camera_codec_names();

struct PaceParams {
  bool loop = false;
  std::optional<bool> live;
  double timeout_s = 3;
};
ParamTable pace_params();

}  // namespace camlane::stages
