#include "stages/sources/path_source.hpp"

#include <fnmatch.h>

#include "media/files/file_selection.hpp"
#include "media/pictures/pictures.hpp"
#include "media/uri.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/recording/index.hpp"

namespace camlane::stages {
namespace {

/// By name, in a folder or for a pattern with `*` or `?` in its last part.
std::vector<std::string> find_videos(const fs::path& path) {
  std::error_code error;
  const bool is_folder = fs::is_directory(path, error);
  const fs::path folder = is_folder ? path : path.parent_path();
  const std::string wanted = is_folder ? "*" : path.filename().string();
  std::vector<std::string> names;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (has_video_extension(name) && fnmatch(wanted.c_str(), name.c_str(), FNM_PERIOD | FNM_NOESCAPE) == 0)
      names.push_back(name);
  }
  sort_numbered(names);
  return names;
}

[[noreturn]] void refuse_what_is_no_camera(const fs::path& path) {
  constexpr const char* kUseBatch =
      "a camera plays one file, so name a video file itself. `camlane batch CONFIG INPUT... -o DIR` replays "
      "each of many";
  std::error_code error;
  const bool is_folder = fs::is_directory(path, error);
  const bool is_pattern = !is_folder && path.string().find_first_of("%*?") != std::string::npos;
  if (const std::vector<fs::path> runs = find_runs(path); !runs.empty()) {
    refuse(
        "{} holds recordings; give it alone to `camlane replay`, or name one camera of it, as in {}/CAMERA",
        path.string(), runs.back().string());
  }
  if (const std::vector<std::string> videos = find_videos(path);
      !videos.empty() && (is_folder || is_pattern)) {
    refuse("{} is a {} videos, such as {}; {}", path.string(), is_folder ? "folder of" : "pattern for",
           videos[0], kUseBatch);
  }
  if (is_pattern && has_video_extension(path))
    refuse("{} is a pattern for videos; {}", path.string(), kUseBatch);
  if (is_folder) {
    refuse(
        "{} is a folder with no pictures and no videos of its own; name a video file itself, or for one "
        "camera of a recording that camera's own folder, which needs the index.jsonl beside it. "
        "`camlane batch` replays many videos",
        path.string());
  }
  refuse("{}: {}", path.string(),
         is_pattern && is_picture_file(path) ? "no file matches this pattern" : "no such file");
}

}  // namespace

bool has_video_extension(const fs::path& path) {
  static const std::vector<std::string> kExtensions = {
      ".264",  ".265", ".3g2", ".3gp",  ".asf", ".av1", ".avi",   ".dav",  ".f4v", ".flv",  ".h264", ".h265",
      ".hevc", ".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov",  ".mp4",  ".mpeg",
      ".mpg",  ".mts", ".mxf", ".nut",  ".obu", ".ogv", ".ps",    ".ts",   ".vob", ".webm", ".wmv",  ".y4m"};
  return contains(kExtensions, lower(path.extension().string()));
}

fs::path path_of_camera(const CameraConfig& camera) {
  return resolve_path(camera.folder, path_of(camera.uri));
}

bool is_video_device(const fs::path& path) {
  std::error_code error;
  const std::string target = fs::weakly_canonical(path, error).string();
  return target.starts_with("/dev/video") || target.starts_with("/dev/v4l/") ||
         (fs::is_symlink(path, error) && fs::read_symlink(path, error).native().starts_with("/dev/v"));
}

std::unique_ptr<Source> make_path_source(const SourceSetup& setup) {
  if (std::unique_ptr<Source> replayed = make_replayed_source(setup)) return replayed;
  if (setup.camera.uri == kStandardInput) {
    // It may be a file, which must not be written over.
    setup.context.files->add_input("/dev/stdin");
    return make_video_file_source(setup, kStandardInput);
  }
  const fs::path path = path_of_camera(setup.camera);
  std::error_code error;
  if (is_video_device(path)) return make_v4l2_source(setup, path);
  if (fs::exists(path, error) && !fs::is_directory(path, error)) {
    setup.context.files->add_input(path);
    if (setup.mode().width || setup.mode().height)
      log::info("camera \"{}\": a file keeps its own size; a resize stage changes it", setup.camera.name);
    return is_picture_file(path) ? make_picture_source(setup, {path}) : make_video_file_source(setup, path);
  }
  if (fs::exists(path.parent_path() / kIndexName, error) &&
      contains(read_index(path.parent_path()).cameras, path.filename().string())) {
    return make_recording_source(setup, path);
  }
  if (std::vector<fs::path> files = find_sequence(path); !files.empty()) {
    // A camera's card holds thumbnails beside its videos.
    if (const std::vector<std::string> videos = find_videos(path); !videos.empty()) {
      log::warn(
          "{}: only its pictures are played; to play a video such as {}, name that file, or use `camlane "
          "batch`",
          path.string(), videos[0]);
    }
    return make_picture_source(setup, std::move(files));
  }
  refuse_what_is_no_camera(path);
}

}  // namespace camlane::stages
