#include "tools/profile/stand_ins.hpp"

#include "media/files/file_selection.hpp"
#include "media/uri.hpp"
#include "pipeline/base/parallel.hpp"
#include "pipeline/base/secrets.hpp"
#include "stages/recording/index.hpp"
#include "stages/recording/recording.hpp"
#include "stages/sinks/encoding_sink.hpp"
#include "stages/sources/delivery.hpp"
#include "stages/sources/path_source.hpp"
#include "tools/cli/camera_trial.hpp"
#include "tools/cli/replayed_recordings.hpp"

namespace camlane::tools {
namespace {

using stages::CameraCodec;

CameraCodec usual_codec_of(const std::string& uri) {
  const std::string scheme = media::scheme_of(uri);
  if (scheme.starts_with("rtsp")) return CameraCodec::h264;
  return contains({"csi", "gst", "app"}, scheme) ? CameraCodec::raw : CameraCodec::mjpeg;
}

std::string word_for(CameraCodec codec) {
  const auto names = stages::camera_codec_names();
  return std::find_if(names.begin(), names.end(), [&](const auto& name) { return name.second == codec; })
      ->first;
}

void use_test_picture(CameraConfig& camera, Size size, double fps) {
  camera.uri = "test://";
  auto& delivery = camera.params.edit<stages::DeliveryParams>();
  if (!delivery.format) delivery.format = PixelFormat::nv12;
  camera.params.edit<stages::ModeParams>() = {.width = size.width, .height = size.height, .fps = fps};
}

void use_clip(CameraConfig& camera, const std::string& path) {
  camera.uri = path;
  // The clip has its own size and rate.
  camera.params.edit<stages::ModeParams>() = {};
}

/// A trial that fails is no failure of the profile, so all that it logs is detail.
std::shared_ptr<log::Log> trial_log() {
  const auto pass_on = [](log::Level level, const std::string& message) {
    log::write(std::min(level, log::Level::debug), message);
  };
  return log::open({.level = log::Level::debug}, log::with_current(pass_on));
}

}  // namespace

StandIns::StandIns(Config& config, const std::shared_ptr<Device>& device) {
  for (const CameraConfig& camera : config.cameras) {
    if (std::error_code error;
        camera.uri == media::kStandardInput || fs::is_fifo(stages::path_of_camera(camera), error))
      refuse("{}: a profile plays its input several times, which a pipe cannot do; give a file",
             camera.where);
  }
  if (std::any_of(config.cameras.begin(), config.cameras.end(), stages::is_real_camera))
    folder_.emplace("profile");
  notes_.resize(config.cameras.size());
  const std::vector<std::string> refusals = in_parallel(config.cameras.size(), [&](std::size_t i) {
    CameraConfig& camera = config.cameras[i];
    if (stages::is_real_camera(camera))
      notes_[i] = fmt::format("camera \"{}\" is {}", camera.name, replace(camera, config, device));
    auto& pace = camera.params.edit<stages::PaceParams>();
    pace.live = false;
    pace.loop = true;
  });
  std::erase(notes_, "");
  if (!refusals.empty()) throw Refusal(join(refusals, "\n"));
}

std::string StandIns::replace(CameraConfig& camera, const Config& config,
                              const std::shared_ptr<Device>& device) const {
  const log::Scope quiet(trial_log());
  Config sampling = config_of_camera(config, camera);
  const fs::path folder = folder_->path() / camera.name;
  sampling.sections.edit<stages::RecordParams>().dir = folder;
  const CameraReport row = try_camera(sampling, device, {.frames = 60, .wall_time = 5 * kSecond});
  if (row.frames_in == 0) return make_up(camera, row.error, device);
  if (row.decoder == "none") {
    use_test_picture(camera, row.size, row.nominal_fps);
    return fmt::format("raw video, so a {} test picture stands in for it", kernels::to_string(row.size));
  }
  const std::map<std::string, std::string> recorded = match_recording(folder, {camera.name});
  if (recorded.empty()) return make_up(camera, "it sent no key frame", device);
  use_clip(camera, recorded.at(camera.name) + "/000000.mkv");
  return fmt::format("a looped sample of {} frames", row.frames_in);
}

std::string StandIns::make_up(CameraConfig& camera, const std::string& why_absent,
                              const std::shared_ptr<Device>& device) const {
  const auto mode = camera.params.get<stages::ModeParams>();
  if (!mode.has_size()) {
    refuse("{}: {}. To profile without the camera, declare its width, height, fps and codec", camera.where,
           why_absent);
  }
  const CameraCodec codec = mode.codec.value_or(usual_codec_of(camera.uri));
  const Size size = mode.size();
  const double fps = mode.fps.value_or(kDefaultFps);
  if (codec == CameraCodec::raw) {
    use_test_picture(camera, size, fps);
  } else {
    const fs::path clip = folder_->path() / (camera.name + ".mkv");
    Config making =
        parse_config("{cameras: [clip], outputs: [clip.mkv]}", folder_->path() / "clip.yaml", full_catalog());
    making.cameras[0].name = camera.name;
    making.cameras[0].params.edit<stages::PaceParams>().live = false;
    use_test_picture(making.cameras[0], size, fps);
    making.outputs[0].uri = "{camera}.mkv";
    if (codec == CameraCodec::h265)
      making.outputs[0].params.edit<stages::EncodingParams>().codec = media::Codec::h265;
    if (codec == CameraCodec::mjpeg)
      making.outputs[0].uri = fmt::format(
          "gst:video/x-raw,format=I420 ! jpegenc ! matroskamux ! filesink location=\"{}/{{camera}}.mkv\"",
          folder_->path().string());
    if (const std::string error = try_camera(making, device, {.frames = 60}).error; !error.empty())
      refuse("{}: cannot make a clip for it: {}", camera.where, error);
    use_clip(camera, clip.string());
  }
  return fmt::format("absent, so a made-up {} {} clip stands in for it ({})", kernels::to_string(size),
                     word_for(codec), redact(why_absent));
}

}  // namespace camlane::tools
