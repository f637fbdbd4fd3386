#include "media/gst/glib_log.hpp"

#include <glib.h>

#include <mutex>
#include <set>

#include "media/common.hpp"
#include "pipeline/base/descriptors.hpp"

namespace camlane::media {
namespace {

void (*on_fatal_glib_error)(const char*) = nullptr;

/// A broken element may warn of one thing for each frame.
bool was_said_lately(const std::string& warning) {
  struct Said {
    std::mutex mutex;
    std::set<std::string> warnings;
    Nanos since = now();
  };
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const said = new Said;
  const std::lock_guard lock(said->mutex);
  if (now() - said->since > 10 * kSecond) {
    said->warnings.clear();
    said->since = now();
  }
  return !said->warnings.insert(warning).second;
}

void on_glib_message(const gchar* domain, GLogLevelFlags flags, const gchar* message, gpointer /*data*/) {
  std::string text =
      fmt::format("{}: {}", domain != nullptr ? domain : "GLib", message != nullptr ? message : "");
  if ((flags & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING)) == 0) {
    log::write((flags & G_LOG_LEVEL_MESSAGE) != 0 ? log::Level::info : log::Level::trace, text);
    return;
  }
  // GStreamer then tells only of an assertion that failed.
  if (is_out_of_descriptors()) text += " (no descriptor is left: " + descriptor_limit_text() + ")";
  if ((flags & (G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL)) != 0) on_fatal_glib_error(text.c_str());
  if (!was_said_lately(text)) log::write(log::Level::warn, text);
}

}  // namespace

void capture_glib_log(void (*on_fatal)(const char* cause)) {
  on_fatal_glib_error = on_fatal;
  g_log_set_default_handler(on_glib_message, nullptr);
}

}  // namespace camlane::media
