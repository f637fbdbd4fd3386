#include "media/network/rtsp_messages.hpp"

#include <charconv>

#include "media/bitstream/big_endian.hpp"

namespace camlane::media {
namespace {

constexpr std::size_t kMostHeaderBytes = 64'000;
constexpr std::size_t kMostBodyBytes = 1'000'000;

/// As far as it has come, could this be a message's first line?
bool may_start_message(std::string_view bytes) {
  constexpr std::size_t kLongestLine = 4096;
  if (bytes[0] < 'A' || bytes[0] > 'Z') return false;
  const std::string_view line = bytes.substr(0, bytes.substr(0, kLongestLine).find_first_of("\r\n"));
  if (line.starts_with("RTSP/") || line.starts_with("HTTP/")) return true;
  const bool is_text = std::all_of(line.begin(), line.end(), [](char c) { return c >= ' ' && c <= '~'; });
  if (!is_text) return false;
  return line.size() == bytes.size() ? line.size() < kLongestLine : line.ends_with(" RTSP/1.0");
}

/// A $ is common in video, so the version of RTP is checked too.
bool may_start_data(std::string_view bytes) {
  if (bytes[0] != '$') return false;
  return bytes.size() < 5 || (bytes[4] & 0xC0) == 0x80;
}

}  // namespace

std::string parameter_of(std::string_view list, std::string_view name) {
  for (const std::string& part : split(list, ';')) {
    const std::size_t sign = part.find('=');
    if (sign != std::string::npos && lower(trimmed(std::string_view(part).substr(0, sign))) == name)
      return std::string(trimmed(std::string_view(part).substr(sign + 1)));
  }
  return "";
}

int RtspMessage::status() const {
  const std::size_t space = start_line.find(' ');
  if (space == std::string::npos || start_line.find('/') > space) return 0;
  const std::string_view rest = trimmed(std::string_view(start_line).substr(space));
  int status = 0;
  std::from_chars(rest.data(), rest.data() + rest.size(), status);
  return status;
}

std::vector<std::string> RtspMessage::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : headers) {
    if (key == name) values.push_back(value);
  }
  return values;
}

std::string RtspMessage::header(std::string_view name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? "" : values.front();
}

void RtspParser::add(std::string_view bytes) {
  buffer_.erase(0, std::exchange(taken_, 0));
  buffer_.append(bytes);
}

std::optional<RtspParser::Item> RtspParser::next() {
  for (; taken_ < buffer_.size(); ++taken_) {
    const std::string_view rest = std::string_view(buffer_).substr(taken_);
    if (may_start_message(rest)) return take_message(rest);
    if (!may_start_data(rest)) continue;
    constexpr std::size_t kHeaderBytes = 4;
    if (rest.size() <= kHeaderBytes) return {};
    const std::size_t length = read_big_endian(rest.substr(2, 2));
    if (rest.size() < kHeaderBytes + length) return {};
    taken_ += kHeaderBytes + length;
    return InterleavedData{static_cast<unsigned char>(rest[1]), rest.substr(kHeaderBytes, length)};
  }
  return {};
}

std::optional<RtspParser::Item> RtspParser::take_message(std::string_view rest) {
  RtspMessage message;
  std::size_t at = 0;
  while (true) {
    const std::size_t end = rest.find('\n', at);
    if (std::min(end, rest.size()) > kMostHeaderBytes)
      fail("the camera's answer has more than {} bytes of headers", kMostHeaderBytes);
    if (end == std::string_view::npos) return {};
    const std::string_view line = trimmed(rest.substr(at, end - at));
    at = end + 1;
    if (line.empty()) break;
    if (message.start_line.empty()) {
      message.start_line = line;
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      message.headers.emplace_back(lower(trimmed(line.substr(0, colon))), trimmed(line.substr(colon + 1)));
    }
  }
  const double stated = std::max(parse_number(message.header("content-length")).value_or(0), 0.0);
  if (stated > kMostBodyBytes) fail("the camera's answer is longer than {} bytes", kMostBodyBytes);
  const auto length = static_cast<std::size_t>(stated);
  if (rest.size() < at + length) return {};
  message.body = rest.substr(at, length);
  taken_ += at + length;
  return message;
}

}  // namespace camlane::media
