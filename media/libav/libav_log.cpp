#include "media/libav/libav_log.hpp"

#include <cstring>
#include <map>
#include <mutex>

#include "media/libav/libav.hpp"

namespace camlane::media {
namespace {

/// By address, since the `opaque` of another's decoder may be anything.
struct Watches {
  std::mutex mutex;
  std::map<const void*, std::atomic<bool>*> flags;
};

Watches& watches() {
  // Never destroyed: FFmpeg's threads may log while the process exits.
  static auto* const kept = new Watches;
  return *kept;
}

/// The level does not tell, since sound streams get errors too, as at each open group.
bool tells_of_concealment(std::string_view format) {
  return format.find("error while decoding") != std::string_view::npos ||
         format.find("outside the valid range") != std::string_view::npos || format.starts_with("concealing");
}

void on_libav_message(void* context, int level, const char* format, va_list arguments) {
  const bool is_of_a_codec =
      context != nullptr && *static_cast<const AVClass**>(context) == avcodec_get_class();
  if (level <= AV_LOG_INFO && is_of_a_codec && tells_of_concealment(format)) {
    const std::lock_guard lock(watches().mutex);
    const auto found = watches().flags.find(static_cast<AVCodecContext*>(context)->opaque);
    if (found != watches().flags.end()) *found->second = true;
  }
  std::array<char, 512> line = {};
  if (level > AV_LOG_WARNING || std::vsnprintf(line.data(), line.size(), format, arguments) < 0) return;
  log::debug("FFmpeg: {}", std::string_view(line.data(), std::strcspn(line.data(), "\n")));
}

}  // namespace

void capture_libav_log() { av_log_set_callback(on_libav_message); }

ConcealmentWatch::ConcealmentWatch() {
  const std::lock_guard lock(watches().mutex);
  watches().flags[this] = &has_heard_;
}

ConcealmentWatch::~ConcealmentWatch() {
  const std::lock_guard lock(watches().mutex);
  watches().flags.erase(this);
}

}  // namespace camlane::media
