#pragma once

namespace camlane::media {

/// Sends GLib's and GStreamer's warnings to the log, which hides passwords and never blocks, in place of
/// standard error. `on_fatal` is called where GLib would abort, as it does when it cannot have a thread, a
/// descriptor or memory. It is for a program, since GLib has one such handler for the whole process.
void capture_glib_log(void (*on_fatal)(const char* cause));

}  // namespace camlane::media
