#include "media/files/container_check.hpp"

#include <bit>
#include <fstream>
#include <set>
#include <sstream>

#include "media/bitstream/big_endian.hpp"

namespace camlane::media {
namespace {

constexpr std::size_t kHeadBytes = 1024;

class Bytes {
 public:
  explicit Bytes(const fs::path& path)
      : size(fs::file_size(path)), stream_(std::make_unique<std::ifstream>(path, std::ios::binary)) {}
  /// Past its head it reads as zeros.
  explicit Bytes(const PipeSummary& pipe)
      : size(pipe.size), stream_(std::make_unique<std::istringstream>(pipe.head)), filled_(pipe.filled) {}

  std::string text(std::uint64_t at, std::size_t count) {
    std::string bytes(count, '\0');
    stream_->clear();
    stream_->seekg(static_cast<std::streamoff>(at)).read(bytes.data(), static_cast<std::streamsize>(count));
    return bytes;
  }

  std::uint64_t number(std::uint64_t at, std::size_t count) {
    return read_big_endian<std::uint64_t>(text(at, count));
  }

  std::string head() { return text(0, std::min<std::uint64_t>(size, kHeadBytes)); }

  /// Where the zeros at its end begin. Dashcams make a file at its full size, and then fill it.
  std::uint64_t filled() {
    constexpr std::uint64_t kBlock = 1 << 16;
    for (std::uint64_t end = size; !filled_ && end > 0; end -= std::min(end, kBlock)) {
      const std::uint64_t start = end - std::min(end, kBlock);
      const std::size_t last = text(start, end - start).find_last_not_of('\0');
      if (last != std::string::npos) filled_ = start + last + 1;
    }
    return filled_.value_or(0);
  }

  const std::uint64_t size;

 private:
  std::unique_ptr<std::istream> stream_;
  std::optional<std::uint64_t> filled_;
};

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

bool is_matroska_cut_short(Bytes& file) {
  std::uint64_t at = 0;
  // The header, then the segment.
  for (int count = 0; count < 2; ++count) {
    const std::optional<Element> element = element_at(file, at);
    if (!element) return at + 4 >= file.size;
    if (!element->length) return false;
    at = element->body + *element->length;
  }
  return at > file.size;
}

struct MatroskaWalk {
  /// The first place where an element should be and is not, or the end of the last.
  std::uint64_t at = 0;
  /// None in a file that was written as a stream.
  std::optional<std::uint64_t> segment_end;

  /// The last few bytes may be a head that a killed writer left torn.
  [[nodiscard]] bool has_reached(std::uint64_t end) const { return at + 12 >= end; }
};

MatroskaWalk walk_matroska(Bytes& file) {
  constexpr std::uint64_t kSegment = 0x18538067;
  constexpr std::uint64_t kCluster = 0x1F43B675;
  // The header, what a segment holds, and what a cluster holds.
  static const std::set<std::uint64_t> kSkipped = {
      0x1A45DFA3, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367, 0xEC,
      0xBF,       0xE7,       0x5854,     0xA7,       0xAB,       0xA3,       0xA0,       0xAF};
  MatroskaWalk walk;
  while (walk.at < std::min(file.filled(), walk.segment_end.value_or(file.size))) {
    const std::optional<Element> element = element_at(file, walk.at);
    const bool is_entered = element && (element->id == kSegment || element->id == kCluster);
    if (!is_entered && !(element && element->length && kSkipped.contains(element->id))) break;
    if (element->id == kSegment && element->length) walk.segment_end = element->body + *element->length;
    walk.at = element->body + (is_entered ? 0 : *element->length);
  }
  return walk;
}

std::optional<std::uint64_t> break_in_matroska(Bytes& file) {
  const MatroskaWalk walk = walk_matroska(file);
  const bool is_whole = walk.has_reached(std::min(file.filled(), walk.segment_end.value_or(file.size)));
  return is_whole ? std::nullopt : std::optional(walk.at);
}

/// Whether zeros cover elements that its segment still has room for.
bool is_matroska_zeroed(Bytes& file) {
  if (file.filled() == file.size) return false;
  const MatroskaWalk walk = walk_matroska(file);
  return walk.segment_end && !walk.has_reached(*walk.segment_end) && walk.has_reached(file.filled());
}

bool is_matroska(const std::string& head) { return head.starts_with(kMatroskaMagic); }

bool is_flv(const std::string& head) { return head.starts_with("FLV"); }

bool is_mp4_head(const std::string& head) { return head.size() >= 8 && head.substr(4, 4) == "ftyp"; }

constexpr char kTsSync = 0x47;

struct TsPacket {
  std::size_t size;
  std::size_t sync_at;
};

/// None unless it is a transport stream.
std::optional<TsPacket> ts_packet_of(const std::string& head) {
  // Camcorders put four bytes of time before each packet.
  for (const TsPacket packet : {TsPacket{188, 0}, TsPacket{192, 4}}) {
    const auto is_in_sync = [&](std::size_t index) {
      const std::size_t at = index * packet.size + packet.sync_at;
      return at < head.size() && head[at] == kTsSync;
    };
    if (is_in_sync(0) && is_in_sync(1) && is_in_sync(2)) return packet;
  }
  return {};
}

std::optional<std::uint64_t> break_in_transport_stream(Bytes& file, const TsPacket& packet) {
  const std::size_t block_size = 1024 * packet.size;
  for (std::uint64_t start = 0; start < file.filled(); start += block_size) {
    const std::string block = file.text(start, std::min<std::uint64_t>(block_size, file.filled() - start));
    for (std::size_t at = packet.sync_at; at < block.size(); at += packet.size) {
      if (block[at] != kTsSync) return start + at;
    }
  }
  return {};
}

constexpr std::uint64_t kFlvTagHeader = 11;

/// Where a tag's data ends. Its length comes once more after that.
std::uint64_t end_of_flv_tag(Bytes& file, std::uint64_t at) {
  return at + kFlvTagHeader + file.number(at + 1, 3);
}

bool is_flv_tag(Bytes& file, std::uint64_t at) {
  // Sound, video and script data.
  static const std::set<std::uint64_t> kTypes = {8, 9, 18};
  return kTypes.contains(file.number(at, 1) & 0x1F);
}

/// The last tag's place, or the first where a tag should be and is not.
std::uint64_t walk_flv(Bytes& file) {
  std::uint64_t at = file.number(5, 4) + 4;
  while (is_flv_tag(file, at) && end_of_flv_tag(file, at) + 4 < file.filled())
    at = end_of_flv_tag(file, at) + 4;
  return at;
}

std::optional<std::uint64_t> break_in_flv(Bytes& file) {
  const std::uint64_t at = walk_flv(file);
  return is_flv_tag(file, at) ? std::nullopt : std::optional(at);
}

/// FFmpeg reads only one header, so it plays the rest in part or not at all.
std::optional<std::uint64_t> second_file_in_mp4(Bytes& file) {
  for (std::uint64_t at = 0, length = 0; at < file.size; at += length) {
    if (at > 0 && file.text(at + 4, 4) == "ftyp") return at;
    length = file.number(at, 4) == 1 ? file.number(at + 8, 8) : file.number(at, 4);
    if (length < 8 || length > file.size) break;
  }
  return {};
}

bool is_flv_cut_short(Bytes& file) {
  const std::uint64_t last = walk_flv(file);
  if (!is_flv_tag(file, last)) return false;
  const std::uint64_t end = end_of_flv_tag(file, last);
  // Some writers put 0 after every tag, or nothing after the last.
  const bool is_zeroed = end < file.size && end >= file.filled() && file.number(last - 4, 4) != 0;
  return end > file.size || is_zeroed;
}

std::uint64_t riff_length_at(Bytes& file, std::uint64_t at) {
  return __builtin_bswap32(static_cast<std::uint32_t>(file.number(at + 4, 4)));
}

/// Whether zeros begin among its frames, and cover the index that should follow them.
bool is_avi_zeroed(Bytes& file) {
  const std::uint64_t end = std::min(file.size, riff_length_at(file, 0) + 8);
  for (std::uint64_t at = 12; at < file.filled();) {
    const bool has_frames = file.text(at + 8, 4) == "movi";
    const std::uint64_t length = riff_length_at(file, at);
    at += 8 + length + length % 2;
    if (has_frames) return at >= file.filled() && at + 8 < end;
  }
  return false;
}

bool ends_early(Bytes& file) {
  const std::string head = file.head();
  if (is_matroska(head)) return is_matroska_cut_short(file);
  if (head.starts_with("RIFF")) {
    const std::uint64_t length = riff_length_at(file, 0);
    return length != 0xFFFFFFFFU && length + 8 > file.size;
  }
  const std::optional<TsPacket> packet = ts_packet_of(head);
  return packet && file.filled() > file.size - file.size % packet->size;
}

std::string say_second_file(std::string_view kind, std::uint64_t at) {
  return fmt::format("a second {0} begins at byte {1}; join {0} files with FFmpeg's concat", kind, at);
}

}  // namespace

void PipeSummary::look_for_second_file(std::string_view bytes) {
  // An MP4's first box with its brand, or an FLV's whole header. No frame holds so many by chance.
  constexpr std::size_t kSignatureBytes = 12;
  const bool has_signature = head.size() >= kSignatureBytes;
  if (second_file || (has_signature && !is_flv(head) && !is_mp4_head(head))) return;
  const std::uint64_t start = size - tail_.size();
  tail_ += bytes;
  if (!has_signature) return;
  const std::size_t found = tail_.find(head.data(), start == 0 ? 1 : 0, kSignatureBytes);
  if (found != std::string::npos) second_file = start + found;
  tail_.erase(0, tail_.size() - (kSignatureBytes - 1));
}

void PipeSummary::add(std::string_view bytes) {
  head += bytes.substr(0, kHeadBytes - head.size());
  look_for_second_file(bytes);
  if (const std::size_t last = bytes.find_last_not_of('\0'); last != std::string_view::npos)
    filled = size + last + 1;
  size += bytes.size();
}

bool is_text_file(const fs::path& path) {
  const std::string head = Bytes(path).head();
  const auto is_printable = [](unsigned char byte) {
    return byte >= ' ' || byte == '\n' || byte == '\r' || byte == '\t';
  };
  return !head.starts_with("YUV4MPEG") && std::all_of(head.begin(), head.end(), is_printable);
}

bool is_cut_short(const fs::path& path) {
  Bytes file(path);
  const std::string head = file.head();
  if (is_flv(head)) return is_flv_cut_short(file);
  if (ends_early(file)) return true;
  if (is_matroska(head)) return is_matroska_zeroed(file);
  return head.starts_with("RIFF") && is_avi_zeroed(file);
}

bool is_cut_short(const PipeSummary& pipe) {
  Bytes file(pipe);
  return ends_early(file);
}

std::string find_broken_framing(const PipeSummary& pipe) {
  return pipe.second_file ? say_second_file(is_flv(pipe.head) ? "FLV" : "MP4", *pipe.second_file) : "";
}

std::string find_broken_framing(const fs::path& path) {
  Bytes file(path);
  const std::string head = file.head();
  std::optional<std::uint64_t> at;
  if (is_mp4_head(head)) at = second_file_in_mp4(file);
  if (at) return say_second_file("MP4", *at);
  if (is_matroska(head)) at = break_in_matroska(file);
  if (const std::optional<TsPacket> packet = ts_packet_of(head))
    at = break_in_transport_stream(file, *packet);
  if (is_flv(head)) at = break_in_flv(file);
  return at ? fmt::format("it has corrupt data at byte {}", *at) : "";
}

}  // namespace camlane::media
