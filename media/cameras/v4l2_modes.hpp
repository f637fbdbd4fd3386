#pragma once

#include "media/common.hpp"

namespace camlane::media {

struct V4l2Mode {
  /// Such as MJPG or YUYV.
  std::string fourcc;
  Size size;
  /// Seconds per frame, as the driver gives it. 0 if it gives none.
  int interval_numerator = 0;
  int interval_denominator = 1;

  [[nodiscard]] double fps() const {
    return interval_numerator > 0 ? 1.0 * interval_denominator / interval_numerator : 0;
  }
  [[nodiscard]] std::string caps() const;
  bool operator==(const V4l2Mode&) const = default;
};

struct V4l2Camera {
  fs::path path;
  std::string name;
  std::vector<V4l2Mode> modes;
};

/// Throws why the device cannot be used, with the fix. For a driver that takes any size, `wanted` is listed.
V4l2Camera query_v4l2(const fs::path& device, Size wanted = {}, double wanted_fps = 0);

/// The capture devices that can be opened, by their stable names where there are any.
std::vector<V4l2Camera> list_v4l2_cameras();

/// The mode with the size and rate asked, where 0 asks nothing. Refuses, listing the modes, if there is none.
V4l2Mode choose_mode(const std::vector<V4l2Mode>& modes, Size size, double fps);

/// "MJPG 1280x720 at 30, 15 fps; ..."
std::string describe_modes(const std::vector<V4l2Mode>& modes);

/// Puts the fix into GStreamer's words for a V4L2 failure.
std::string explain_v4l2_error(const std::string& device, const std::string& said);

}  // namespace camlane::media
