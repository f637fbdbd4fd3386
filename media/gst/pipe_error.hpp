#pragma once

#include <cstdint>
#include <string>

namespace camlane::media {

/// An error or a warning from a GStreamer pipeline.
struct PipeError {
  std::string message;
  std::string detail = {};
  /// The factory of the element that said it.
  std::string element = {};
  /// As in a GError.
  std::uint32_t domain = 0;
  int code = 0;

  /// And not one of ours, whose message says all.
  [[nodiscard]] bool is_from_gstreamer() const { return domain != 0; }
  /// All that is known of it.
  [[nodiscard]] std::string text() const {
    return (element.empty() ? "" : element + " says: ") + message +
           (detail.empty() ? "" : " (" + detail + ")");
  }

  [[nodiscard]] bool is(std::uint32_t in_domain, int with_code) const {
    return domain == in_domain && code == with_code;
  }
};

}  // namespace camlane::media
