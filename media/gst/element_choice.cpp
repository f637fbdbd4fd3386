#include "media/gst/element_choice.hpp"

#include <numeric>

namespace camlane::media {

std::vector<Chain> hardware_decoders(const Platform& platform, VideoCodec codec, int gpu) {
  if (codec == VideoCodec::other) return {};
  if (!platform.board.empty()) {
    // A Jetson's nvjpegdec is another element than nvcodec's of that name.
    if (codec == VideoCodec::jpeg && !platform.decodes_mjpeg) return {};
    if (!platform.has("nvv4l2decoder") || !platform.has("nvvidconv")) return {};
    return {{.text = codec == VideoCodec::jpeg ? "nvv4l2decoder mjpeg=1" : "nvv4l2decoder",
             .element = "nvv4l2decoder",
             .is_hardware = true,
             .gives_nvmm = true}};
  }
  const std::string element =
      gpu == 0 ? fmt::format("nv{}dec", name_of(codec)) : fmt::format("nv{}device{}dec", name_of(codec), gpu);
  if (!platform.has(element)) return {};
  return {{.text = element, .element = element, .is_hardware = true}};
}

std::string csi_chain(const Platform& platform, int sensor, Size size, double fps) {
  if (!platform.has("nvarguscamerasrc") || !platform.has("nvvidconv")) {
    refuse("csi:// needs a Jetson with nvarguscamerasrc; {}",
           platform.board.empty() ? "this is not one" : "install nvidia-l4t-gstreamer");
  }
  std::string caps = "video/x-raw(memory:NVMM)";
  if (size.width > 0) caps += fmt::format(",width={}", size.width);
  if (size.height > 0) caps += fmt::format(",height={}", size.height);
  if (fps > 0) caps += ",framerate=" + fraction_of(fps);
  return fmt::format("nvarguscamerasrc sensor-id={} ! capsfilter caps=\"{}\"", sensor, caps);
}

std::string package_for(const std::string& element_or_type) {
  static const std::vector<std::pair<std::string, std::vector<std::string>>> kPackages = {
      {"plugins-base",
       {"appsrc", "appsink", "videoconvert", "videoscale", "parsebin", "videotestsrc", "video/x-theora"}},
      {"plugins-good",
       {"rtspsrc", "souphttpsrc", "rtpjpegdepay", "flvdemux", "multipartdemux", "v4l2src", "mp4mux",
        "matroskamux", "jpegdec", "image/jpeg", "video/x-vp8", "video/x-vp9", "video/quicktime",
        "video/x-matroska", "video/webm", "video/x-msvideo", "video/x-flv"}},
      {"plugins-bad",
       {"h264parse", "h265parse", "jpegparse", "mpegtsmux", "tsdemux", "x265enc", "waylandsink",
        "video/x-av1", "video/mpegts", "nvh264dec"}},
      {"plugins-ugly", {"x264enc", "video/x-ms-asf"}},
      {"x", {"ximagesink", "xvimagesink"}}};
  for (const auto& [package, names] : kPackages) {
    if (contains(names, element_or_type)) return "gstreamer1.0-" + package;
  }
  const bool is_codec = element_or_type.find('/') != std::string::npos || element_or_type.starts_with("av");
  return is_codec ? "gstreamer1.0-libav" : "the gstreamer1.0-plugins package that has it";
}

std::string fraction_of(double fps) {
  const double ntsc = fps * 1.001;
  if (std::abs(ntsc - std::round(ntsc)) < 0.002 && std::abs(fps - std::round(fps)) > 0.005)
    return fmt::format("{}/1001", 1000 * std::lround(ntsc));
  const long thousandths = std::max(1L, std::lround(fps * 1000));
  const long divisor = std::gcd(thousandths, 1000L);
  return fmt::format("{}/{}", thousandths / divisor, 1000 / divisor);
}

}  // namespace camlane::media
