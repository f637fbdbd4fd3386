#include "media/files/container_check.hpp"

#include <bit>
#include <fstream>
#include <set>

namespace camlane::media {
namespace {

class Bytes {
 public:
  explicit Bytes(const fs::path& path) : file_(path, std::ios::binary), size(fs::file_size(path)) {}

  std::string text(std::uint64_t at, std::size_t count) {
    std::string bytes(count, '\0');
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(at)).read(bytes.data(), static_cast<std::streamsize>(count));
    return bytes;
  }

  std::uint64_t number(std::uint64_t at, std::size_t count) {
    std::uint64_t value = 0;
    for (const unsigned char byte : text(at, count)) value = value << 8 | byte;
    return value;
  }

 private:
  std::ifstream file_;

 public:
  std::uint64_t size;
};

ContainerState cut_if(bool cut) { return cut ? ContainerState::cut_short : ContainerState::plausible; }

ContainerState check_mp4(Bytes& file) {
  bool has_index = false;
  for (std::uint64_t at = 0; at + 8 <= file.size;) {
    const std::string type = file.text(at + 4, 4);
    std::uint64_t length = file.number(at, 4);
    if (length == 1) length = file.number(at + 8, 8);
    // 0 runs to the end. Some cameras append bytes that are no box at all.
    if (length < 8) break;
    if (length > file.size - at)
      return has_index ? cut_if(type == "mdat" || type == "moof") : ContainerState::mp4_without_index;
    has_index |= type == "moov";
    at += length;
  }
  return has_index ? ContainerState::plausible : ContainerState::mp4_without_index;
}

/// A Matroska element's head: an id and a length, each with its own size in its leading zeros.
struct Element {
  std::uint64_t id;
  std::uint64_t body;
  /// None in a file that was written as a stream.
  std::optional<std::uint64_t> length;
};

std::optional<Element> element_at(Bytes& file, std::uint64_t at) {
  const auto size_at = [&](std::uint64_t place) {
    return std::countl_zero(static_cast<std::uint8_t>(file.number(place, 1))) + 1;
  };
  const int id_bytes = size_at(at);
  const int length_bytes = size_at(at + id_bytes);
  if (id_bytes > 4 || length_bytes > 8) return {};
  const std::uint64_t all_ones = (std::uint64_t{1} << (7 * length_bytes)) - 1;
  const std::uint64_t length = file.number(at + id_bytes, length_bytes) & all_ones;
  return Element{file.number(at, id_bytes), at + id_bytes + length_bytes,
                 length == all_ones ? std::nullopt : std::optional(length)};
}

ContainerState check_matroska(Bytes& file) {
  std::uint64_t at = 0;
  // The header, then the segment.
  for (int count = 0; count < 2; ++count) {
    const std::optional<Element> element = element_at(file, at);
    if (!element) return cut_if(at + 4 >= file.size);
    if (!element->length) return ContainerState::plausible;
    at = element->body + *element->length;
  }
  return cut_if(at > file.size);
}

std::optional<std::uint64_t> break_in_matroska(Bytes& file) {
  constexpr std::uint64_t kSegment = 0x18538067;
  constexpr std::uint64_t kCluster = 0x1F43B675;
  // The header, what a segment holds, and what a cluster holds.
  static const std::set<std::uint64_t> kSkipped = {
      0x1A45DFA3, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367, 0xEC,
      0xBF,       0xE7,       0x5854,     0xA7,       0xAB,       0xA3,       0xA0,       0xAF};
  // The last few bytes may be a head that a killed writer left torn.
  for (std::uint64_t at = 0, end = file.size; at + 12 < end;) {
    const std::optional<Element> element = element_at(file, at);
    const bool is_entered = element && (element->id == kSegment || element->id == kCluster);
    if (!is_entered && !(element && element->length && kSkipped.contains(element->id))) return at;
    if (element->id == kSegment && element->length) end = std::min(end, element->body + *element->length);
    at = element->body + (is_entered ? 0 : *element->length);
  }
  return {};
}

constexpr std::size_t kTsPacket = 188;
constexpr char kTsSync = 0x47;

bool is_matroska(const std::string& head) { return head.starts_with("\x1A\x45\xDF\xA3"); }

bool is_transport_stream(const std::string& head) {
  return head.size() > 2 * kTsPacket && head[0] == kTsSync && head[kTsPacket] == kTsSync &&
         head[2 * kTsPacket] == kTsSync;
}

std::optional<std::uint64_t> break_in_transport_stream(Bytes& file) {
  constexpr std::size_t kBlock = 1024 * kTsPacket;
  for (std::uint64_t start = 0; start < file.size; start += kBlock) {
    const std::string block = file.text(start, std::min<std::uint64_t>(kBlock, file.size - start));
    for (std::size_t at = 0; at < block.size(); at += kTsPacket) {
      if (block[at] != kTsSync) return start + at;
    }
  }
  return {};
}

ContainerState check_flv(Bytes& file) {
  // Each tag is followed by its own length.
  const std::uint64_t last = file.number(file.size - 4, 4);
  return cut_if(last + 4 > file.size || file.number(file.size - 4 - last + 1, 3) + 11 != last);
}

}  // namespace

ContainerState check_container(const fs::path& path) {
  Bytes file(path);
  if (file.size == 0) return ContainerState::empty;
  const std::string head = file.text(0, std::min<std::uint64_t>(file.size, 1024));
  const auto is_printable = [](unsigned char byte) {
    return byte >= ' ' || byte == '\n' || byte == '\r' || byte == '\t';
  };
  if (!head.starts_with("YUV4MPEG") && std::all_of(head.begin(), head.end(), is_printable))
    return ContainerState::text;
  if (head.size() < 12) return ContainerState::plausible;
  if (head.compare(4, 4, "ftyp") == 0) return check_mp4(file);
  if (is_matroska(head)) return check_matroska(file);
  if (head.starts_with("FLV")) return check_flv(file);
  if (head.starts_with("RIFF")) {
    const std::uint64_t length = __builtin_bswap32(static_cast<std::uint32_t>(file.number(4, 4)));
    return cut_if(length != 0xFFFFFFFFU && length + 8 > file.size);
  }
  return cut_if(is_transport_stream(head) && file.size % kTsPacket != 0);
}

std::string find_broken_framing(const fs::path& path) {
  if (!fs::is_regular_file(path)) return "";
  Bytes file(path);
  const std::string head = file.text(0, 3 * kTsPacket);
  const std::optional<std::uint64_t> at = is_matroska(head)           ? break_in_matroska(file)
                                          : is_transport_stream(head) ? break_in_transport_stream(file)
                                                                      : std::nullopt;
  return at ? fmt::format("it has corrupt data at byte {}", *at) : "";
}

}  // namespace camlane::media
