#include "media/files/video_file.hpp"

#include <unistd.h>

#include "media/files/container_check.hpp"
#include "media/gst/element_choice.hpp"
#include "media/gst/pipe.hpp"

namespace camlane::media {
namespace {

void refuse_by_container(const fs::path& path) {
  const std::string name = path.string();
  if (access(path.c_str(), R_OK) != 0) refuse("cannot read {}: {}", name, errno_text());
  if (!fs::is_regular_file(path)) return;
  switch (check_container(path)) {
    case ContainerState::empty: refuse("{} is empty", name);
    case ContainerState::text: refuse("{} is a text file, not a video", name);
    case ContainerState::mp4_without_index:
      refuse(
          "{} is an incomplete MP4: it has no index (moov box), as when its writer crashed or the file was "
          "truncated",
          name);
    default: return;
  }
}

[[noreturn]] void refuse_without_frames(const fs::path& path, const StreamInfo& stream_info,
                                        const std::optional<StreamError>& error) {
  const std::string name = path.string();
  const bool unknown_type = error && error->cause.is(GST_STREAM_ERROR, GST_STREAM_ERROR_TYPE_NOT_FOUND);
  if (unknown_type) refuse("{} is not a video in any format that GStreamer knows", name);
  if (!stream_info.has_video && !stream_info.other_streams.empty())
    refuse("{} has no video track, only {}", name, join(stream_info.other_streams));
  if (error && error->cause.is(GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN)) {
    const std::string& detail = error->cause.detail;
    const std::size_t at = detail.find("video/");
    const std::string type =
        at == std::string::npos ? "its codec" : detail.substr(at, detail.find_first_of(",) \n", at) - at);
    refuse("{} needs a GStreamer plugin for {}, which is missing; install {} and gstreamer1.0-plugins-bad",
           name, type, package_for(at == std::string::npos ? "video/" : type));
  }
  if (error && error->cause.domain == GST_LIBRARY_ERROR) refuse("{}: {}", name, error->what());
  refuse("{} has no frame that can be decoded{}", name, error ? std::string(": ") + error->what() : "");
}

}  // namespace

std::unique_ptr<VideoReader> open_video_file(const std::string& camera, const fs::path& path,
                                             DecodeRequest request) {
  refuse_by_container(path);
  request.add_source = [path](const Pipe& pipe) {
    Owned<GstElement> source = make_element("filesrc");
    set_if_present(source.get(), "location", path.string());
    return pipe.append(chain_of(std::move(source)));
  };
  auto reader = std::make_unique<VideoReader>(
      camera, request, SilenceTimeouts{7 * kSecond, fs::is_regular_file(path) ? 30 * kSecond : 0});
  try {
    if (reader->peek(Flag()) == nullptr && !(request.start > 0 && reader->stream_info().has_video))
      refuse_without_frames(path, reader->stream_info(), {});
  } catch (const StreamError& error) {
    if (!(request.start > 0 && reader->stream_info().origin &&
          error.cause.is(GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE)))
      refuse_without_frames(path, reader->stream_info(), error);
    return nullptr;
  }
  return reader->peek(Flag()) != nullptr ? std::move(reader) : nullptr;
}

}  // namespace camlane::media
