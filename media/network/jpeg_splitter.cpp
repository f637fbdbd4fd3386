#include "media/network/jpeg_splitter.hpp"

#include "media/bitstream/big_endian.hpp"
#include "media/coded_format.hpp"

namespace camlane::media {
namespace {

constexpr int kStartOfImage = 0xD8;
constexpr int kEndOfImage = 0xD9;
constexpr int kStartOfScan = 0xDA;
constexpr std::size_t kMostPartHeaderBytes = 1024;

/// Stuffing, fill and the restarts within a scan.
bool has_no_length(int marker) { return marker <= 1 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD7); }

bool is_frame_header(int marker) {
  return marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
}

/// In seconds, as mjpg-streamer and ESP32 cameras send it.
std::optional<Nanos> timestamp_in(std::string_view part_header) {
  constexpr std::string_view kName = "x-timestamp:";
  const std::size_t at = lower(part_header).rfind(kName);
  if (at == std::string::npos) return {};
  const std::string_view rest = part_header.substr(at + kName.size());
  const std::optional<double> seconds = parse_number(trimmed(rest.substr(0, rest.find('\n'))));
  constexpr double kLatest = 4e9;
  return seconds && *seconds > 0 && *seconds < kLatest ? std::optional(from_seconds(*seconds)) : std::nullopt;
}

}  // namespace

void JpegSplitter::add(std::string_view bytes) {
  buffer_.append(bytes);
  while (read_ == 0 ? find_start() : read_marker()) {
  }
  if (buffer_.size() > kMostFrameBytes)
    fail("the camera sends a picture of more than {}", format_bytes(kMostFrameBytes));
}

bool JpegSplitter::find_start() {
  const std::size_t start = buffer_.find(kJpegStart);
  const std::size_t end = std::min(start, buffer_.size());
  const std::size_t header = end - std::min(end, kMostPartHeaderBytes);
  if (start == std::string::npos) {
    buffer_.erase(0, header);
    return false;
  }
  time_ = timestamp_in(std::string_view(buffer_).substr(header, start - header));
  buffer_.erase(0, start);
  read_ = 2;
  has_scan_ = false;
  size_ = {};
  return true;
}

bool JpegSplitter::read_marker() {
  const std::string_view bytes = buffer_;
  if (read_ >= bytes.size()) return false;
  read_ = std::min(bytes.find('\xFF', read_), bytes.size());
  if (read_ + 2 > bytes.size()) return false;
  const int marker = static_cast<unsigned char>(bytes[read_ + 1]);
  if (has_no_length(marker)) {
    ++read_;
  } else if (marker == kEndOfImage) {
    finish_picture(read_ + 2, true);
  } else if (marker == kStartOfImage) {
    // Some cameras send no end.
    finish_picture(read_, false);
  } else {
    // A thumbnail lies within a segment, and is passed over with it.
    constexpr std::size_t kThroughWidth = 9;
    if (read_ + (is_frame_header(marker) ? kThroughWidth : 4) > bytes.size()) return false;
    const auto word = [&](std::size_t at) {
      return static_cast<int>(read_big_endian(bytes.substr(read_ + at, 2)));
    };
    if (is_frame_header(marker)) size_ = {word(7), word(5)};
    has_scan_ |= marker == kStartOfScan;
    read_ += 2 + word(2);
  }
  return true;
}

void JpegSplitter::finish_picture(std::size_t length, bool has_end) {
  has_seen_an_end_ |= has_end;
  if (has_scan_ && size_.width > 0 && size_.height > 0)
    listener_({std::string_view(buffer_).substr(0, length), size_, time_, has_seen_an_end_ && !has_end});
  buffer_.erase(0, length);
  read_ = 0;
}

}  // namespace camlane::media
