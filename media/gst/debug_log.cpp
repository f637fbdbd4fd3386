#include "media/gst/debug_log.hpp"

#include <sys/prctl.h>

#include <map>
#include <mutex>

#include "media/gst/library.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::media {
namespace {

struct ErrorCounters {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<std::atomic<int>>> by_thread_name;
  unsigned made = 0;
};

ErrorCounters& error_counters() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new ErrorCounters;
  return *kept;
}

void note_libav_error(std::string_view text) {
  const auto has = [&](const char* words) { return text.find(words) != std::string_view::npos; };
  if (!has("error while decoding") && !has("Invalid NAL") && !has("damaged") && !has("Error at MB") &&
      !has("outside the valid range"))
    return;
  std::array<char, 17> name = {};
  prctl(PR_GET_NAME, name.data());
  ErrorCounters& counters = error_counters();
  const std::lock_guard lock(counters.mutex);
  const auto found = counters.by_thread_name.find(name.data());
  if (const auto counter = found == counters.by_thread_name.end() ? nullptr : found->second.lock())
    ++*counter;
}

constexpr const char* kLibav = "libav";

/// What was found when the capture began.
struct Capture {
  std::mutex mutex;
  int holders = 0;
  bool has_begun = false;
  bool had_default_handler = false;
  bool was_active = false;
  GstDebugLevel default_threshold = GST_LEVEL_NONE;
  // The handler reads these two.
  std::atomic<bool> forwards = false;
  std::atomic<bool> raised_libav = false;
};

Capture& capture() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new Capture;
  return *kept;
}

/// Where GStreamer's own handler writes.
FILE* debug_file() {
  static FILE* const kFile = [] {
    const char* path = std::getenv("GST_DEBUG_FILE");
    if (path == nullptr) return stderr;
    FILE* file = std::string_view(path) == "-" ? stdout : std::fopen(path, "ae");
    return file != nullptr ? file : stderr;
  }();
  return kFile;
}

void on_debug_message(GstDebugCategory* category, GstDebugLevel level, const gchar* file,
                      const gchar* function, gint line, GObject* object, GstDebugMessage* message,
                      gpointer /*data*/) {
  const gchar* text = gst_debug_message_get(message);
  const bool is_libav = std::string_view(gst_debug_category_get_name(category)) == kLibav;
  if (is_libav && text != nullptr) note_libav_error(text);
  if (!capture().forwards || (is_libav && capture().raised_libav)) return;
  // Memory dumps would show a password in hexadecimal.
  if (level == GST_LEVEL_MEMDUMP) return;
  const std::string whole =
      take_text(gst_debug_log_get_line(category, level, file, function, line, object, message));
  std::fputs(redact(whole).c_str(), debug_file());
  std::fflush(debug_file());
}

}  // namespace

DebugLogCapture::DebugLogCapture() {
  const std::lock_guard lock(capture().mutex);
  ++capture().holders;
}

void DebugLogCapture::begin_if_wanted() {
  Capture& state = capture();
  const std::lock_guard lock(state.mutex);
  if (state.holders == 0 || state.has_begun) return;
  state.has_begun = true;
  state.was_active = gst_debug_is_active() == TRUE;
  state.default_threshold = gst_debug_get_default_threshold();
  // An application that has its own handler keeps it.
  state.had_default_handler = gst_debug_remove_log_function(gst_debug_log_default) > 0;
  const bool was_turned_off = !state.was_active && state.default_threshold != GST_LEVEL_NONE;
  state.forwards = state.had_default_handler && !was_turned_off;
  GstDebugCategory* libav = nullptr;
  GST_DEBUG_CATEGORY_INIT(libav, kLibav, 0, "libav elements");
  state.raised_libav = gst_debug_category_get_threshold(libav) < GST_LEVEL_ERROR;
  gst_debug_add_log_function(on_debug_message, nullptr, nullptr);
  // The log is off until something is asked of it.
  gst_debug_set_active(TRUE);
  if (state.raised_libav) gst_debug_set_threshold_for_name(kLibav, GST_LEVEL_ERROR);
}

DebugLogCapture::~DebugLogCapture() {
  Capture& state = capture();
  const std::lock_guard lock(state.mutex);
  --state.holders;
  if (state.holders > 0 || !state.has_begun) return;
  state.has_begun = false;
  if (state.raised_libav) {
    gst_debug_unset_threshold_for_name(kLibav);
    // It was off while the rest was on, so the application had turned it off by name.
    if (state.default_threshold != GST_LEVEL_NONE) gst_debug_set_threshold_for_name(kLibav, GST_LEVEL_NONE);
  }
  const bool was_asked_meanwhile = gst_debug_get_default_threshold() != state.default_threshold;
  if (!state.was_active && !was_asked_meanwhile) gst_debug_set_active(FALSE);
  gst_debug_remove_log_function(on_debug_message);
  if (state.had_default_handler) gst_debug_add_log_function(gst_debug_log_default, debug_file(), nullptr);
}

std::shared_ptr<std::atomic<int>> count_concealed_errors() {
  auto counter = std::make_shared<std::atomic<int>>(0);
  ErrorCounters& counters = error_counters();
  const std::lock_guard lock(counters.mutex);
  std::erase_if(counters.by_thread_name, [](const auto& entry) { return entry.second.expired(); });
  const std::string name = fmt::format("decode-{:x}", counters.made++);
  prctl(PR_SET_NAME, name.c_str());
  counters.by_thread_name[name] = counter;
  return counter;
}

}  // namespace camlane::media
