#include "media/bitstream/vp9_frames.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace camlane::media {
namespace {

/// A superframe ends in an index of its frames' sizes, between two copies of a marker (VP9, annex B).
std::vector<std::string_view> vp9_frames_in(std::string_view packet) {
  const unsigned marker = packet.empty() ? 0 : static_cast<std::uint8_t>(packet.back());
  const std::size_t count = (marker & 7) + 1;
  const std::size_t size_bytes = (marker >> 3 & 3) + 1;
  const std::size_t index_bytes = count * size_bytes + 2;
  if (marker >> 5 != 0b110 || packet.size() < index_bytes ||
      packet[packet.size() - index_bytes] != packet.back())
    return {packet};
  const std::string_view sizes = packet.substr(packet.size() - index_bytes + 1);
  std::string_view rest = packet.substr(0, packet.size() - index_bytes);
  std::vector<std::string_view> frames;
  for (std::size_t frame = 0; frame < count; ++frame) {
    std::size_t size = 0;
    for (std::size_t byte = 0; byte < size_bytes; ++byte)
      size |= std::size_t{static_cast<std::uint8_t>(sizes[frame * size_bytes + byte])} << 8 * byte;
    frames.push_back(rest.substr(0, size));
    rest.remove_prefix(frames.back().size());
  }
  return frames;
}

Vp9Shows what_vp9_frame_shows(std::string_view frame) {
  constexpr unsigned kFrameMarker = 0b10;
  constexpr unsigned kProfile3 = 0b0011'0000;
  constexpr unsigned kShowExistingFrame = 0b1000;
  constexpr unsigned kShowFrame = 0b0010;
  const unsigned header = frame.empty() ? 0 : static_cast<std::uint8_t>(frame.front());
  if (header >> 6 != kFrameMarker) return Vp9Shows::new_frame;
  // Profile 3 has one more bit before the flags.
  const unsigned flags = (header & kProfile3) == kProfile3 ? header << 1 : header;
  if ((flags & kShowExistingFrame) != 0) return Vp9Shows::existing_frame;
  return (flags & kShowFrame) != 0 ? Vp9Shows::new_frame : Vp9Shows::nothing;
}

}  // namespace

Vp9Shows what_vp9_shows(std::string_view packet) {
  Vp9Shows shows = Vp9Shows::nothing;
  for (const std::string_view frame : vp9_frames_in(packet))
    shows = std::max(shows, what_vp9_frame_shows(frame));
  return shows;
}

}  // namespace camlane::media
