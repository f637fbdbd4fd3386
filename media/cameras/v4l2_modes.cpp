#include "media/cameras/v4l2_modes.hpp"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace camlane::media {
namespace {

const std::map<std::string, std::string> kCapsByFourcc = {{"MJPG", "image/jpeg"},
                                                          {"JPEG", "image/jpeg"},
                                                          {"YUYV", "video/x-raw,format=YUY2"},
                                                          {"UYVY", "video/x-raw,format=UYVY"},
                                                          {"NV12", "video/x-raw,format=NV12"},
                                                          {"YU12", "video/x-raw,format=I420"},
                                                          {"GREY", "video/x-raw,format=GRAY8"},
                                                          {"RGB3", "video/x-raw,format=RGB"},
                                                          {"BGR3", "video/x-raw,format=BGR"},
                                                          {"RGGB", "video/x-bayer,format=rggb"},
                                                          {"BA81", "video/x-bayer,format=bggr"},
                                                          {"GRBG", "video/x-bayer,format=grbg"},
                                                          {"GBRG", "video/x-bayer,format=gbrg"},
                                                          {"H264", "video/x-h264"}};

bool is_bayer_mode(const V4l2Mode& mode) {
  return kCapsByFourcc.at(mode.fourcc).starts_with("video/x-bayer");
}

void add_rates(int device, std::uint32_t format, Size size, double wanted_fps, std::vector<V4l2Mode>& modes) {
  const std::string fourcc(reinterpret_cast<const char*>(&format), sizeof format);
  v4l2_frmivalenum rate = {};
  rate.pixel_format = format;
  rate.width = size.width;
  rate.height = size.height;
  for (; ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &rate) == 0; ++rate.index) {
    const bool listed = rate.type == V4L2_FRMIVAL_TYPE_DISCRETE;
    const v4l2_fract interval = listed ? rate.discrete : rate.stepwise.min;
    modes.push_back(
        {fourcc, size, static_cast<int>(interval.numerator), static_cast<int>(interval.denominator)});
    if (!listed && wanted_fps > 0 && wanted_fps < modes.back().fps())
      modes.push_back({fourcc, size, 1000, static_cast<int>(std::lround(1000 * wanted_fps))});
  }
  if (rate.index == 0) modes.push_back({fourcc, size});
}

std::vector<V4l2Mode> modes_of(int device, Size wanted, double wanted_fps) {
  std::vector<V4l2Mode> modes;
  v4l2_fmtdesc format = {};
  format.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  for (; ioctl(device, VIDIOC_ENUM_FMT, &format) == 0; ++format.index) {
    v4l2_frmsizeenum size = {};
    size.pixel_format = format.pixelformat;
    for (; ioctl(device, VIDIOC_ENUM_FRAMESIZES, &size) == 0; ++size.index) {
      const auto within = [](int side, std::uint32_t low, std::uint32_t high) {
        return static_cast<int>(side > 0 ? std::clamp<std::uint32_t>(side, low, high) : high);
      };
      const v4l2_frmsize_stepwise& range = size.stepwise;
      const Size offered =
          size.type == V4L2_FRMSIZE_TYPE_DISCRETE
              ? Size{static_cast<int>(size.discrete.width), static_cast<int>(size.discrete.height)}
              : Size{within(wanted.width, range.min_width, range.max_width),
                     within(wanted.height, range.min_height, range.max_height)};
      add_rates(device, format.pixelformat, offered, wanted_fps, modes);
    }
  }
  return modes;
}

}  // namespace

std::string V4l2Mode::caps() const {
  const std::string rate =
      fps() > 0 ? fmt::format(",framerate={}/{}", interval_denominator, interval_numerator) : "";
  return fmt::format("{},width={},height={}{}", kCapsByFourcc.at(fourcc), size.width, size.height, rate);
}

V4l2Camera query_v4l2(const fs::path& device, Size wanted, double wanted_fps) {
  const int descriptor = open(device.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) fail("{}", explain_v4l2_error(device.string(), errno_text()));
  v4l2_capability card = {};
  const bool is_v4l2 = ioctl(descriptor, VIDIOC_QUERYCAP, &card) == 0;
  V4l2Camera camera{device, reinterpret_cast<const char*>(card.card),
                    is_v4l2 ? modes_of(descriptor, wanted, wanted_fps) : std::vector<V4l2Mode>()};
  close(descriptor);
  if (camera.modes.empty())
    fail("{} does not capture video; a USB camera has two nodes, and the first is the one", device.string());
  return camera;
}

std::vector<V4l2Camera> list_v4l2_cameras() {
  std::map<fs::path, fs::path> names;
  std::error_code error;
  for (const char* folder : {"/dev", "/dev/v4l/by-path"}) {
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      std::error_code ignored;
      const fs::path node = fs::canonical(entry->path(), ignored);
      if (node.native().starts_with("/dev/video")) names[node] = entry->path();
    }
  }
  std::vector<V4l2Camera> cameras;
  for (const auto& [node, name] : names) {
    try {
      cameras.push_back(query_v4l2(name));
    } catch (const std::exception& failure) {
      log::write(access(node.c_str(), R_OK) == 0 ? log::Level::debug : log::Level::warn, failure.what());
    }
  }
  return cameras;
}

V4l2Mode choose_mode(const std::vector<V4l2Mode>& modes, Size size, double fps) {
  const auto fits = [&](const V4l2Mode& mode) {
    return kCapsByFourcc.contains(mode.fourcc) && (size.width == 0 || mode.size.width == size.width) &&
           (size.height == 0 || mode.size.height == size.height) &&
           (fps == 0 || mode.fps() == 0 || std::abs(mode.fps() - fps) <= 0.01 * fps);
  };
  // Unasked: a smooth rate, then the largest picture up to 1080p, then MJPEG, since raw video fills a USB
  // bus.
  const auto merit = [&](const V4l2Mode& mode) {
    const int pixels = mode.size.width * mode.size.height;
    return std::tuple(std::min(std::round(mode.fps()), 24.0), pixels <= 1920 * 1080 ? pixels : -pixels,
                      kCapsByFourcc.at(mode.fourcc) == "image/jpeg",
                      -std::abs(mode.fps() - (fps > 0 ? fps : kDefaultFps)),
                      mode.fourcc != "GREY" && mode.fourcc != "H264");
  };
  // Bayer has had no white balance or gamma, so the camera's own colour is better at any size.
  const bool has_own_color = std::any_of(modes.begin(), modes.end(), [&](const V4l2Mode& mode) {
    return fits(mode) && !is_bayer_mode(mode) && mode.fourcc != "GREY";
  });
  const V4l2Mode* best = nullptr;
  for (const V4l2Mode& mode : modes) {
    if (!fits(mode) || (has_own_color && is_bayer_mode(mode))) continue;
    if (best == nullptr || merit(mode) > merit(*best)) best = &mode;
  }
  if (best != nullptr) return *best;
  refuse("no usable mode gives {}{}; the camera has {}",
         size == Size() ? "any size" : kernels::to_string(size),
         fps > 0 ? fmt::format(" at {:g} fps", fps) : "", describe_modes(modes));
}

std::string describe_modes(const std::vector<V4l2Mode>& modes) {
  std::string text;
  const V4l2Mode* last = nullptr;
  for (const V4l2Mode& mode : modes) {
    const bool same = last != nullptr && last->fourcc == mode.fourcc && last->size == mode.size;
    text += same ? ", "
                 : fmt::format("{}{} {} at ", last != nullptr ? " fps; " : "", mode.fourcc,
                               kernels::to_string(mode.size));
    text += fmt::format("{:.4g}", mode.fps());
    last = &mode;
  }
  return modes.empty() ? "no modes" : text + " fps";
}

std::string explain_v4l2_error(const std::string& device, const std::string& said) {
  const auto mentions = [&](const char* words) { return said.find(words) != std::string::npos; };
  if (mentions("No space left") || mentions("allocate required memory"))
    return device + " cannot stream: the USB bus is full. Lower its size or rate, or use another port";
  if (mentions("Permission denied"))
    return device +
           ": permission denied. Add the user to the video group (sudo usermod -aG video $USER) and log in "
           "again";
  if (mentions("busy")) return device + " is in use by another program";
  if (mentions("No such")) return device + " is not plugged in; `camlane devices` lists the cameras";
  return device + ": " + said;
}

}  // namespace camlane::media
