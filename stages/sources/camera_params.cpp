#include "stages/sources/camera_params.hpp"

namespace camlane::stages {

param::Choices<CameraCodec> camera_codec_names() {
  return {{"h264", CameraCodec::h264},
          {"h265", CameraCodec::h265},
          {"mjpeg", CameraCodec::mjpeg},
          {"raw", CameraCodec::raw}};
}

ParamTable mode_params() {
  return {param::number("width", &ModeParams::width, 1, kernels::kMaxImageSide,
                        "The width to ask a device for, or to expect of a network camera. 1280 for test://."),
          param::number("height", &ModeParams::height, 1, kernels::kMaxImageSide,
                        "Likewise the height. 720 for test://."),
          param::number("fps", &ModeParams::fps, 0.01, 10000,
                        "Likewise the frame rate. 30 for test:// and pictures, and 5 for a URL that gives "
                        "one picture a request."),
          param::choice(
              "codec", &ModeParams::codec, camera_codec_names(),
              "What a live camera sends, for `camlane profile` to stand in for it while it is absent.")};
}

ParamTable pace_params() {
  return {param::flag("loop", &PaceParams::loop, "Repeats a file.").replayed_as(InReplay::ignored),
          param::flag(
              "live", &PaceParams::live,
              "A live camera keeps its own pace and may drop frames. test:// and app:// are live by default, "
              "and gst: is if its source is. A file or a looped picture is only if this is true.")
              .replayed_as(InReplay::ignored),
          param::number("timeout_s", &PaceParams::timeout_s, 0.1, kSecondsInDay,
                        "A live camera counts as lost after this long without a frame.")
              .replayed_as(InReplay::ignored)};
}

}  // namespace camlane::stages
