#include "tools/profile/stand_ins.hpp"

#include "media/uri.hpp"
#include "pipeline/base/parallel.hpp"
#include "pipeline/config/tables.hpp"
#include "stages/recording/index.hpp"
#include "tools/cli/camera_trial.hpp"

namespace camlane::tools {
namespace {

void use_test_picture(Endpoint& camera, Size size, double fps) {
  camera.uri = "test://";
  if (!camera.params.has("format")) camera.params.set("format", std::string("nv12"));
  camera.params.set("width", 1.0 * size.width);
  camera.params.set("height", 1.0 * size.height);
  camera.params.set("fps", fps);
}

}  // namespace

StandIns::StandIns(Config& config, const std::shared_ptr<Device>& device) {
  if (std::any_of(config.cameras.begin(), config.cameras.end(), stages::is_real_camera)) {
    std::string name = fs::temp_directory_path() / "camlane-profile-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      fail("cannot make a folder for the samples in {}: {}", fs::temp_directory_path().string(),
           errno_text());
    folder_ = name;
  }
  notes_.resize(config.cameras.size());
  const std::vector<std::string> refusals = in_parallel(config.cameras.size(), [&](std::size_t i) {
    Endpoint& camera = config.cameras[i];
    if (stages::is_real_camera(camera))
      notes_[i] = fmt::format("camera \"{}\" is {}", camera.name, replace(camera, config, device));
    camera.params.set("live", false);
    camera.params.set("loop", true);
  });
  std::erase(notes_, "");
  if (refusals.empty()) return;
  fs::remove_all(folder_);
  throw Refusal(join(refusals, "\n"));
}

StandIns::~StandIns() {
  if (std::error_code error; !folder_.empty()) fs::remove_all(folder_, error);
}

std::string StandIns::replace(Endpoint& camera, const Config& config,
                              const std::shared_ptr<Device>& device) const {
  Config sampling = config_of_camera(config, camera);
  const fs::path folder = folder_ / camera.name;
  sampling.record.emplace(table_of("record")).set("dir", folder.string());
  const CameraReport row = try_camera(sampling, device, {.frames = 60, .wall_time = 5 * kSecond});
  if (row.frames_in == 0) return make_up(camera, row.error, device);
  if (row.decoder == "none") {
    use_test_picture(camera, row.size, row.nominal_fps);
    return fmt::format("raw video, so a {} test picture stands in for it", kernels::to_string(row.size));
  }
  const std::map<std::string, std::string> recorded = stages::match_recording(folder, {camera.name});
  if (recorded.empty()) return make_up(camera, "it sent no key frame", device);
  camera.uri = recorded.at(camera.name) + "/000000.mkv";
  return fmt::format("a looped sample of {} frames", row.frames_in);
}

std::string StandIns::make_up(Endpoint& camera, const std::string& why_absent,
                              const std::shared_ptr<Device>& device) const {
  const Params& params = camera.params;
  if (!params.has("width") || !params.has("height")) {
    refuse("{}: {}. To profile without the camera, declare its width, height, fps and codec", camera.where,
           why_absent);
  }
  const std::string scheme = media::scheme_of(camera.uri);
  const std::string usual = scheme.starts_with("rtsp")                ? "h264"
                            : contains({"csi", "gst", "app"}, scheme) ? "raw"
                                                                      : "mjpeg";
  const std::string codec = params.has("codec") ? params.text("codec") : usual;
  const Size size = {params.integer("width"), params.integer("height")};
  const double fps = params.number_or("fps", kDefaultFps);
  if (codec == "raw") {
    use_test_picture(camera, size, fps);
  } else {
    const fs::path clip = folder_ / (camera.name + ".mkv");
    Config making = parse_config("{cameras: [clip], outputs: [clip.mkv]}", folder_ / "clip.yaml", {});
    making.cameras[0].name = camera.name;
    making.cameras[0].params.set("live", false);
    use_test_picture(making.cameras[0], size, fps);
    making.outputs[0].uri = "{camera}.mkv";
    if (codec == "h265") making.outputs[0].params.set("codec", codec);
    if (codec == "mjpeg")
      making.outputs[0].uri = fmt::format(
          "gst:video/x-raw,format=I420 ! jpegenc ! matroskamux ! filesink location=\"{}/{{camera}}.mkv\"",
          folder_.string());
    if (const std::string error = try_camera(making, device, {.frames = 60}).error; !error.empty())
      refuse("{}: cannot make a clip for it: {}", camera.where, error);
    camera.uri = clip.string();
  }
  return fmt::format("absent, so a made-up {} {} clip stands in for it", kernels::to_string(size), codec);
}

void set_camera_count(Config& config, int count, std::vector<std::string>& notes) {
  std::vector<std::string> originals;
  for (const Endpoint& camera : config.cameras) originals.push_back(camera.name);
  std::vector<Entry*> entries;
  for (Endpoint& output : config.outputs) entries.push_back(&output);
  for (StageConfig& stage : config.stages) {
    // A rig, or a list of weights, is for so many cameras and no more.
    const bool fixed = stage.info.type == "surround" || stage.params.has("weights");
    if (fixed && !stage.params.has("cameras") && count > std::ssize(originals))
      stage.params.set("cameras", originals);
    if (fixed && count < std::ssize(originals))
      refuse("--cameras {}: the stage \"{}\" is set up for the config's {}", count, stage.name,
             originals.size());
    if (fixed && count > std::ssize(originals))
      notes.push_back(
          fmt::format("\"{}\" takes only the config's own cameras; the others pass it by, each to the later "
                      "stages and outputs",
                      stage.name));
    if (!fixed) entries.push_back(&stage);
  }
  for (std::size_t i = originals.size(); static_cast<int>(i) < count; ++i) {
    const std::string& original = originals[i % originals.size()];
    const std::string name = fmt::format("{}#{}", original, i / originals.size() + 1);
    config.cameras.emplace_back(Endpoint(config.cameras[i % originals.size()])).name = name;
    for (StageConfig& stage : config.stages) stage.per_camera[name] = stage.params_for(original);
    for (Entry* entry : entries) {
      std::vector<std::string> users = entry->params.names("cameras");
      users.push_back(name);
      if (contains(users, original)) entry->params.set("cameras", users);
    }
  }
  config.cameras.resize(count);
  for (Entry* entry : entries) {
    std::vector<std::string> users = entry->params.names("cameras");
    const auto is_dropped = [&](const std::string& user) {
      return count < std::ssize(originals) &&
             std::find(originals.begin() + count, originals.end(), user) != originals.end();
    };
    if (std::erase_if(users, is_dropped) > 0) entry->params.set("cameras", users);
  }
}

}  // namespace camlane::tools
