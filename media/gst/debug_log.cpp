#include "media/gst/debug_log.hpp"

#include <mutex>

#include "media/gst/library.hpp"
#include "media/gst/stray_prints.hpp"
#include "pipeline/base/log_channel.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::media {
namespace {

/// What was found when the capture began.
struct HandlerState {
  std::mutex mutex;
  int holders = 0;
  bool has_begun = false;
  bool had_default_handler = false;
  /// The handler reads it.
  std::atomic<bool> forwards = false;
};

HandlerState& handler_state() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new HandlerState;
  return *kept;
}

/// Where GStreamer's own handler writes.
FILE* debug_file() {
  static FILE* const kFile = [] {
    const char* path = std::getenv("GST_DEBUG_FILE");
    if (path == nullptr) return stderr;
    FILE* file = std::string_view(path) == "-" ? standard_output() : std::fopen(path, "ae");
    return file != nullptr ? file : stderr;
  }();
  return kFile;
}

log::Channel& debug_channel() {
  // Never destroyed, as above. Standard error's is the log's own, which keeps their lines in order.
  static const auto* const kept = new std::shared_ptr<log::Channel>(
      debug_file() == stderr ? log::Channel::standard_error()
                             : log::Channel::of_descriptor("GST_DEBUG_FILE", fileno(debug_file())));
  return **kept;
}

void on_debug_message(GstDebugCategory* category, GstDebugLevel level, const gchar* file,
                      const gchar* function, gint line, GObject* object, GstDebugMessage* message,
                      gpointer /*data*/) {
  if (!handler_state().forwards) return;
  // Memory dumps would show a password in hexadecimal.
  if (level == GST_LEVEL_MEMDUMP) return;
  const std::string whole =
      take_text(gst_debug_log_get_line(category, level, file, function, line, object, message));
  debug_channel().add(redact(whole), [](const std::string& warning) { return warning + "\n"; });
}

}  // namespace

DebugLogCapture::DebugLogCapture() {
  const std::lock_guard lock(handler_state().mutex);
  ++handler_state().holders;
}

void DebugLogCapture::begin_if_wanted() {
  HandlerState& state = handler_state();
  const std::lock_guard lock(state.mutex);
  if (state.holders == 0 || state.has_begun) return;
  state.has_begun = true;
  // An application that has its own handler keeps it.
  state.had_default_handler = gst_debug_remove_log_function(gst_debug_log_default) > 0;
  state.forwards = state.had_default_handler;
  gst_debug_add_log_function(on_debug_message, nullptr, nullptr);
}

DebugLogCapture::~DebugLogCapture() {
  HandlerState& state = handler_state();
  const std::lock_guard lock(state.mutex);
  --state.holders;
  if (state.holders > 0 || !state.has_begun) return;
  state.has_begun = false;
  gst_debug_remove_log_function(on_debug_message);
  if (state.had_default_handler) gst_debug_add_log_function(gst_debug_log_default, debug_file(), nullptr);
}

}  // namespace camlane::media
