#include "stages/sources/path_source.hpp"

#include "media/files/file_selection.hpp"
#include "media/pictures/pictures.hpp"
#include "media/uri.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/recording/index.hpp"

namespace camlane::stages {

bool is_video_device(const fs::path& path) {
  std::error_code error;
  const std::string target = fs::weakly_canonical(path, error).string();
  return target.starts_with("/dev/video") || target.starts_with("/dev/v4l/") ||
         (fs::is_symlink(path, error) && fs::read_symlink(path, error).native().starts_with("/dev/v"));
}

std::unique_ptr<Source> make_path_source(const SourceSetup& setup) {
  if (setup.camera.uri == kStandardInput) {
    // It may be a file, which must not be written over.
    setup.context.files->add_input("/dev/stdin");
    return make_video_file_source(setup, kStandardInput);
  }
  const fs::path path = resolve_path(setup.camera.folder, path_of(setup.camera.uri));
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
    warn_of_videos_in(path);
    return make_picture_source(setup, std::move(files));
  }
  if (fs::is_directory(path, error))
    refuse(
        "{} is a folder with no pictures; name a video file itself, or for one camera of a recording that "
        "camera's own folder, which needs the index.jsonl beside it",
        path.string());
  const bool is_pattern =
      is_picture_file(path) && path.filename().string().find_first_of("%*?") != std::string::npos;
  refuse("{}: {}", path.string(), is_pattern ? "no file matches this pattern" : "no such file");
}

}  // namespace camlane::stages
