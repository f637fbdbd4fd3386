#include "stages/sources/container_check.hpp"

#include <bit>
#include <fstream>

namespace camlane::stages {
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

ContainerState check_matroska(Bytes& file) {
  std::uint64_t at = 0;
  // The header, then the segment: each a 4-byte id and a length whose first set bit gives its own size.
  for (int element = 0; element < 2; ++element) {
    const int bytes = std::countl_zero(static_cast<std::uint8_t>(file.number(at + 4, 1))) + 1;
    if (bytes > 8) return cut_if(at + 4 >= file.size);
    const std::uint64_t all_ones = (std::uint64_t{1} << (7 * bytes)) - 1;
    const std::uint64_t length = file.number(at + 4, bytes) & all_ones;
    if (length == all_ones) return ContainerState::plausible;
    at += 4 + bytes + length;
  }
  return cut_if(at > file.size);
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
  if (head.starts_with("\x1A\x45\xDF\xA3")) return check_matroska(file);
  if (head.starts_with("FLV")) return check_flv(file);
  if (head.starts_with("RIFF")) {
    const std::uint64_t length = __builtin_bswap32(static_cast<std::uint32_t>(file.number(4, 4)));
    return cut_if(length != 0xFFFFFFFFU && length + 8 > file.size);
  }
  constexpr std::size_t kTsPacket = 188;
  const bool is_ts = head.size() > 2 * kTsPacket && head[0] == 0x47 && head[kTsPacket] == 0x47 &&
                     head[2 * kTsPacket] == 0x47;
  return cut_if(is_ts && file.size % kTsPacket != 0);
}

}  // namespace camlane::stages
