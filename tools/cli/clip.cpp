#include "stages/recording/clip.hpp"

#include "stages/recording/contents.hpp"
#include "stages/recording/selection.hpp"
#include "stages/sources/path_source.hpp"
#include "tools/cli/commands.hpp"

namespace camlane::tools {
namespace {

/// A folder that is new or empty, and is left as it was found unless it is kept.
class ClipFolder {
 public:
  explicit ClipFolder(fs::path path) : path_(std::move(path)) {
    std::error_code error;
    if (fs::exists(path_, error) && !(fs::is_directory(path_, error) && fs::is_empty(path_, error)))
      refuse("{} exists already; a clip needs a new folder, or an empty one", path_.string());
    is_new_ = fs::create_directories(path_, error);
    if (error) refuse("cannot create the folder {}: {}", path_.string(), error.message());
  }
  ~ClipFolder() {
    if (is_kept_) return;
    std::error_code error;
    for (fs::directory_iterator entry(path_, error), end; !error && entry != end; entry.increment(error))
      fs::remove_all(entry->path(), error);
    if (is_new_) fs::remove(path_, error);
  }
  ClipFolder(const ClipFolder&) = delete;
  ClipFolder& operator=(const ClipFolder&) = delete;

  void keep() { is_kept_ = true; }

 private:
  fs::path path_;
  bool is_new_ = false;
  bool is_kept_ = false;
};

/// In the recording's order.
std::vector<std::string> cameras_to_clip(const ClipFlags& flags, const std::vector<stages::StoredRun>& runs) {
  std::vector<std::string> cameras = stages::cameras_of(runs);
  for (const std::string& camera : flags.cameras) {
    if (!contains(cameras, camera))
      refuse("--cameras: {} has no camera \"{}\"{}", flags.recordings, camera, suggest(camera, cameras));
  }
  if (!flags.cameras.empty())
    std::erase_if(cameras, [&](const std::string& camera) { return !contains(flags.cameras, camera); });
  return cameras;
}

void warn_if_less_than_listed(const stages::WrittenClip& clip, const stages::Excerpt& excerpt,
                              const std::string& camera) {
  const std::optional<stages::TimeSpan> listed = excerpt.utc_of({camera});
  if (!listed) return;
  const auto written = clip.utc.find(camera);
  if (written == clip.utc.end()) {
    log::warn("camera \"{}\" has no frame in this span that can be read", camera);
  } else if (written->second.from - listed->from > kSecond || listed->to - written->second.to > kSecond) {
    log::warn("camera \"{}\" has frames only from {}", camera, stages::utc_text(written->second));
  }
}

}  // namespace

int clip_command(const ClipFlags& flags) {
  const auto request = stages::SpanRequest::between(flags.span.from, flags.span.to);
  if (!request.from) refuse("--from is empty; it takes a time such as 2026-01-01T08:00:00Z, or -20");
  if (std::error_code error;
      stages::has_video_extension(flags.output) && !fs::is_directory(flags.output, error)) {
    refuse(
        "-o {}: a clip is a folder with each camera's segments, so name a folder. For one video a camera, "
        "use `camlane replay CONFIG RECORDINGS --from TIME --to TIME --output \"{{camera}}.mp4\"`",
        flags.output);
  }
  const std::vector<stages::StoredRun> runs = stages::read_runs(flags.recordings);
  if (std::error_code error; runs.empty()) {
    refuse("{}: {}", flags.recordings,
           fs::exists(flags.recordings, error) ? "it is neither a recording nor a folder of them"
                                               : "no such folder");
  }
  const std::vector<std::string> cameras = cameras_to_clip(flags, runs);
  std::map<std::string, std::string> names;
  for (const std::string& camera : cameras) names[camera] = camera;
  const stages::Selection selection = stages::select_span(runs, request);
  const stages::TimeSpan used = stages::account_for(selection, runs, names, flags.recordings);

  ClipFolder folder(flags.output);
  const stages::WrittenClip clip = stages::write_clip(selection.excerpt, cameras, flags.output);
  for (const std::string& fault : clip.faults) log::error("{}", fault);
  if (clip.utc.empty()) fail("no clip is written, since no frame of {} can be read", stages::utc_text(used));
  folder.keep();
  stages::TimeSpan held = clip.utc.begin()->second;
  for (const auto& [camera, utc] : clip.utc) held = held.widened_to(utc);
  for (const std::string& camera : cameras) warn_if_less_than_listed(clip, selection.excerpt, camera);
  std::uintmax_t bytes = 0;
  for (const stages::CameraContents& camera :
       stages::contents_of({flags.output, stages::read_index(flags.output)}))
    bytes += camera.bytes;
  log::info("{} holds {}, {:.3f} s, from the key frame before: {}", flags.output, stages::utc_text(held),
            to_seconds(held.to - held.from), format_bytes(static_cast<double>(bytes)));
  return clip.faults.empty() ? 0 : 1;
}

}  // namespace camlane::tools
