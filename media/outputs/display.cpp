#include "media/outputs/display.hpp"

#include "media/gst/element_choice.hpp"
#include "media/gst/library.hpp"

namespace camlane::media {
namespace {

bool can_open_window(const char* factory) {
  if (!this_platform().has(factory)) return false;
  const Owned<GstElement> sink = make_element(factory);
  const bool ready = gst_element_set_state(sink.get(), GST_STATE_READY) != GST_STATE_CHANGE_FAILURE;
  return gst_element_set_state(sink.get(), GST_STATE_NULL) != GST_STATE_CHANGE_FAILURE && ready;
}

}  // namespace

std::string display_fragment() {
  const bool has_x = std::getenv("DISPLAY") != nullptr;
  const bool has_wayland = std::getenv("WAYLAND_DISPLAY") != nullptr;
  if (!has_x && !has_wayland)
    refuse(
        "display needs a screen, and neither DISPLAY nor WAYLAND_DISPLAY is set; use --web or an rtsp:// "
        "output to watch from elsewhere");
  for (const auto& [factory, possible] :
       {std::pair{"xvimagesink", has_x}, {"waylandsink", has_wayland}, {"ximagesink", has_x}}) {
    if (possible && can_open_window(factory)) return fmt::format("videoscale ! {} sync=false", factory);
  }
  refuse(
      "display cannot open a window on the screen \"{}\"; check that it is running, and that {} is installed",
      std::getenv(has_x ? "DISPLAY" : "WAYLAND_DISPLAY"), package_for("ximagesink"));
}

}  // namespace camlane::media
