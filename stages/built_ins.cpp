#include "stages/built_ins.hpp"

#include "media/pictures/pictures.hpp"
#include "media/uri.hpp"
#include "stages/filters/filters.hpp"
#include "stages/recording/recorder.hpp"
#include "stages/sources/sources.hpp"

namespace camlane::stages {
namespace {

/// Also a link to one that is unplugged.
bool is_video_device(const fs::path& path) {
  std::error_code error;
  const std::string target = fs::weakly_canonical(path, error).string();
  return target.starts_with("/dev/video") || target.starts_with("/dev/v4l/") ||
         (fs::is_symlink(path, error) && fs::read_symlink(path, error).native().starts_with("/dev/v"));
}

std::unique_ptr<Source> make_path_source(const SourceSetup& setup) {
  const fs::path path = resolve_path(setup.camera.folder, path_of(setup.camera.uri));
  std::error_code error;
  if (is_video_device(path)) return make_v4l2_source(setup, path);
  if (fs::exists(path, error) && !fs::is_directory(path, error)) {
    setup.context.files.add_input(path);
    if (setup.camera.params.has("width") || setup.camera.params.has("height"))
      log::info("camera \"{}\": a file keeps its own size; a resize stage changes it", setup.camera.name);
    return is_picture_file(path) ? make_picture_source(setup, {path}) : make_video_file_source(setup, path);
  }
  if (fs::exists(path.parent_path() / kIndexName, error) &&
      contains(read_index(path.parent_path()).cameras, path.filename().string())) {
    return make_recording_source(setup, path);
  }
  if (std::vector<fs::path> files = find_sequence(path); !files.empty())
    return make_picture_source(setup, std::move(files));
  if (fs::is_directory(path, error))
    refuse("{} is a folder with no pictures; for one camera of a recording, name that camera's own folder",
           path.string());
  const bool is_pattern =
      is_picture_file(path) && path.filename().string().find_first_of("%*?") != std::string::npos;
  refuse("{}: {}", path.string(), is_pattern ? "no file matches this pattern" : "no such file");
}

/// A key that this kind of output ignores is more likely a mistake than a choice.
void warn_of_idle_keys(const Endpoint& output, const std::vector<std::string>& used) {
  for (const std::string& key : output.params.given()) {
    if (!contains(used, key) && !contains({"uri", "name", "from", "cameras", "overwrite"}, key))
      log::warn("{}: \"{}\" has no effect on this kind of output", output.where, key);
  }
}

}  // namespace

bool is_real_camera(const Endpoint& camera) {
  const std::string scheme = scheme_of(camera.uri);
  if (!scheme.empty() && scheme != "file") return scheme != "test";
  return is_video_device(resolve_path(camera.folder, path_of(camera.uri)));
}

const std::vector<StageInfo>& built_in_stages() {
  // Listed in one place, since a static library would drop stages that registered themselves.
  static const std::vector<StageInfo> kStages = {
      rgba_stage(),   bilateral_stage(), gray_stage(),    flip_stage(), crop_stage(),
      resize_stage(), erode_stage(),     dilate_stage(),  add_stage(),  stats_stage(),
      mosaic_stage(), undistort_stage(), surround_stage()};
  return kStages;
}

PathPattern SinkSetup::pattern(const std::vector<std::string>& placeholders) const {
  return {output.folder, path_of(output.uri), feed, placeholders};
}

std::unique_ptr<Source> BuiltInFactory::make_app_source(const Endpoint& /*camera*/,
                                                        const RunContext& /*context*/) {
  refuse("app:// is for programs that push frames through the library");
}

std::unique_ptr<Source> BuiltInFactory::make_source(const Endpoint& camera, const RunContext& context) {
  keep_secrets_of(camera.uri);
  if (context.config.record && !recording_) recording_ = std::make_shared<Recording>(context);
  const SourceSetup setup = {
      camera, context, recording_ ? std::make_shared<CameraRecorder>(recording_, camera.name) : nullptr};
  const std::string scheme = scheme_of(camera.uri);
  std::unique_ptr<Source> source;
  if (scheme.empty() || scheme == "file") source = make_path_source(setup);
  if (contains({"rtsp", "rtsps", "http", "https"}, scheme)) source = make_network_source(setup);
  if (scheme == "test") source = make_test_source(setup);
  if (scheme == "gst") source = make_fragment_source(setup);
  if (scheme == "csi") source = make_csi_source(setup);
  if (scheme == "app") source = make_app_source(camera, context);
  if (!source)
    refuse("unknown kind of camera \"{}://\"{}", scheme,
           suggest(scheme, {"file", "rtsp", "http", "csi", "test", "gst"}));
  return setup.recorder ? CameraRecorder::wrap(std::move(source), setup.recorder) : std::move(source);
}

std::unique_ptr<Sink> BuiltInFactory::make_sink(const Endpoint& output, const std::string& feed, bool live,
                                                const RunContext& context) {
  keep_secrets_of(output.uri);
  const SinkSetup setup = {output, feed, live, context.files, shared_, context.device.info().index};
  const std::string scheme = scheme_of(output.uri);
  const std::string word = lower(output.uri);
  const std::string extension =
      scheme.empty() || scheme == "file" ? word.substr(std::min(word.rfind('.'), word.size())) : "";
  const auto uses = [&](const std::vector<std::string>& keys) {
    if (shared_.checked.insert(output.name).second) warn_of_idle_keys(output, keys);
  };
  if (contains({".mp4", ".mkv", ".ts"}, extension))
    return uses({"codec", "encoder", "bitrate_kbps", "segment_s", "max_gb"}), make_video_sink(setup);
  if (contains({".png", ".jpg", ".jpeg"}, extension)) return uses({"every"}), make_picture_sink(setup);
  if (scheme == "rtsp") return uses({"codec", "encoder", "bitrate_kbps"}), make_rtsp_sink(setup);
  if (word == "null") return uses({"download"}), make_null_sink(output.params.flag("download"));
  uses({});
  if (extension == ".rgba") return make_raw_sink(setup);
  // What lies behind these two cannot be run without writing to it.
  if ((word == "display" || scheme == "gst") && context.files.discards()) return make_null_sink(true);
  if (word == "display") return make_display_sink(setup);
  if (scheme == "gst") return make_fragment_sink(setup);
  refuse(
      "cannot tell what to write to \"{}\"; use a path that ends in .mp4, .mkv, .ts, .png, .jpg or .rgba, or "
      "null, display, rtsp:// or gst:",
      output.uri);
}

std::unique_ptr<Stage> BuiltInFactory::make_converter(const FrameFormat& target) {
  return stages::make_converter(target);
}

}  // namespace camlane::stages
