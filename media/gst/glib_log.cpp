#include "media/gst/glib_log.hpp"

#include <glib.h>

#include "media/common.hpp"
#include "pipeline/base/descriptors.hpp"

namespace camlane::media {
namespace {

void (*on_fatal_glib_error)(const std::string&) = nullptr;

void on_glib_message(const gchar* domain, GLogLevelFlags flags, const gchar* message, gpointer /*data*/) {
  std::string text =
      fmt::format("{}: {}", domain != nullptr ? domain : "GLib", message != nullptr ? message : "");
  if ((flags & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING)) == 0) {
    log::write((flags & G_LOG_LEVEL_MESSAGE) != 0 ? log::Level::info : log::Level::trace, text);
    return;
  }
  // GStreamer then tells only of an assertion that failed.
  if (is_out_of_descriptors()) text += " (no descriptor is left: " + descriptor_limit_text() + ")";
  if ((flags & (G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL)) != 0) on_fatal_glib_error(text);
  log::write(log::Level::warn, text);
}

}  // namespace

void capture_glib_log(void (*on_fatal)(const std::string& cause)) {
  on_fatal_glib_error = on_fatal;
  g_log_set_default_handler(on_glib_message, nullptr);
}

}  // namespace camlane::media
