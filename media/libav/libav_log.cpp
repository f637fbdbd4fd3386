#include "media/libav/libav_log.hpp"

#include <cstring>
#include <map>
#include <mutex>

#include "media/libav/libav.hpp"

namespace camlane::media {
namespace {

/// By address, since the `opaque` of another's decoder or demuxer may be anything.
struct Watches {
  std::mutex mutex;
  std::map<const void*, std::atomic<bool>*> flags;
  std::map<const void*, DemuxerWatch*> demuxers;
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

void hear_decoder(const AVCodecContext& decoder, std::string_view format) {
  if (!tells_of_concealment(format)) return;
  const std::lock_guard lock(watches().mutex);
  const auto found = watches().flags.find(decoder.opaque);
  if (found != watches().flags.end()) *found->second = true;
}

void hear_demuxer(const AVFormatContext& demuxer, std::string_view format, va_list arguments) {
  const bool is_counter_skip = format.starts_with("Continuity check failed for pid %d");
  const bool is_short_read =
      format.starts_with("Packet corrupt") || format.starts_with("File ended prematurely");
  if (!is_counter_skip && !is_short_read) return;
  const std::lock_guard lock(watches().mutex);
  const auto found = watches().demuxers.find(demuxer.opaque);
  if (found == watches().demuxers.end()) return;
  if (is_counter_skip) {
    va_list copy;
    va_copy(copy, arguments);
    const int pid = va_arg(copy, int);
    va_end(copy);
    found->second->note_counter_skip(pid, avio_tell(demuxer.pb));
  } else if (demuxer.pb->eof_reached != 0) {
    found->second->note_torn_end();
  }
}

void on_libav_message(void* context, int level, const char* format, va_list arguments) {
  const AVClass* kind = context != nullptr ? *static_cast<const AVClass**>(context) : nullptr;
  if (kind == avcodec_get_class() && level <= AV_LOG_INFO)
    hear_decoder(*static_cast<AVCodecContext*>(context), format);
  if (kind == avformat_get_class()) hear_demuxer(*static_cast<AVFormatContext*>(context), format, arguments);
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

DemuxerWatch::DemuxerWatch() {
  const std::lock_guard lock(watches().mutex);
  watches().demuxers[this] = this;
}

DemuxerWatch::~DemuxerWatch() {
  const std::lock_guard lock(watches().mutex);
  watches().demuxers.erase(this);
}

void DemuxerWatch::note_counter_skip(int pid, std::int64_t position) {
  // Some muxers never count, and their video may end long before the rest.
  constexpr std::size_t kMostKept = 4096;
  counter_skips_.emplace(position, pid);
  if (counter_skips_.size() > kMostKept) counter_skips_.erase(counter_skips_.begin());
}

bool DemuxerWatch::take_counter_skip(int pid, std::int64_t position) {
  bool has_skipped = false;
  while (!counter_skips_.empty() && counter_skips_.begin()->first <= position) {
    has_skipped |= counter_skips_.begin()->second == pid;
    counter_skips_.erase(counter_skips_.begin());
  }
  return has_skipped;
}

}  // namespace camlane::media
