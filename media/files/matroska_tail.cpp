#include "media/files/matroska_tail.hpp"

#include <bit>
#include <fstream>

#include "media/bitstream/big_endian.hpp"
#include "media/files/container_check.hpp"
#include "media/files/file_selection.hpp"
#include "pipeline/files/file.hpp"

namespace camlane::media {
namespace {

constexpr std::string_view kClusterId = "\x1F\x43\xB6\x75";

/// Takes Matroska's elements off some bytes, one after another.
class ElementReader {
 public:
  explicit ElementReader(std::string_view bytes) : rest_(bytes) {}

  /// Moves to the start of the next one's body, so that a second call goes into it.
  bool next() {
    const std::string_view id = take_coded();
    const std::string_view length = take_coded();
    if (id.empty() || length.empty()) return false;
    id_ = read_big_endian<std::uint64_t>(id);
    length_ = read_big_endian<std::uint64_t>(length) & ((std::uint64_t{1} << (7 * length.size())) - 1);
    return true;
  }

  [[nodiscard]] std::uint64_t id() const { return id_; }

  /// None if it is cut short.
  std::optional<std::string_view> take_body() {
    if (length_ > rest_.size()) return {};
    return take(length_);
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  /// A number whose leading zeros give its size.
  std::string_view take_coded() {
    if (rest_.empty() || rest_[0] == 0) return {};
    const std::size_t size = std::countl_zero(static_cast<std::uint8_t>(rest_[0])) + 1;
    return size <= rest_.size() ? take(size) : std::string_view();
  }

  std::string_view rest_;
  std::uint64_t id_ = 0;
  std::uint64_t length_ = 0;
};

std::string read_bytes(std::istream& file, std::int64_t at, std::int64_t count) {
  std::string bytes(count, '\0');
  file.clear();
  file.seekg(at).read(bytes.data(), count);
  bytes.resize(file.gcount());
  return bytes;
}

/// The unit of the file's times.
Nanos timestamp_scale_in(std::string_view head) {
  constexpr std::uint64_t kSegment = 0x18538067;
  constexpr std::uint64_t kInfo = 0x1549A966;
  constexpr std::uint64_t kTimestampScale = 0x2AD7B1;
  for (ElementReader reader(head); reader.next();) {
    if (reader.id() == kSegment || reader.id() == kInfo) continue;
    const std::optional<std::string_view> body = reader.take_body();
    if (!body) break;
    if (reader.id() == kTimestampScale)
      return static_cast<Nanos>(std::clamp<std::uint64_t>(read_big_endian<std::uint64_t>(*body), 1, kSecond));
  }
  return kMillisecond;
}

/// The highest time of its whole blocks. None also for bytes that only look like a cluster's start.
std::optional<double> last_ticks_in(std::string_view cluster) {
  constexpr std::uint64_t kChecksum = 0xBF;
  constexpr std::uint64_t kTimestamp = 0xE7;
  constexpr std::uint64_t kBlockGroup = 0xA0;
  constexpr std::uint64_t kBlock = 0xA1;
  constexpr std::uint64_t kSimpleBlock = 0xA3;
  ElementReader reader(cluster);
  if (!reader.next()) return {};
  std::optional<double> base;
  std::optional<double> last;
  while (reader.next()) {
    if (reader.id() == kBlockGroup) continue;
    const std::optional<std::string_view> body = reader.take_body();
    if (!body) break;
    if (reader.id() == kTimestamp && !base) base = static_cast<double>(read_big_endian<std::uint64_t>(*body));
    if (!base && reader.id() != kChecksum) break;
    // A block starts with its track in one byte, and its time in two.
    if (!base || (reader.id() != kBlock && reader.id() != kSimpleBlock) || body->size() < 3) continue;
    const double ticks =
        *base + static_cast<std::int16_t>(read_big_endian<std::uint64_t>(body->substr(1, 2)));
    last = std::max(last.value_or(ticks), ticks);
  }
  return last;
}

}  // namespace

std::optional<Nanos> last_frame_time_in_matroska(std::istream& file) {
  constexpr std::int64_t kHeadBytes = 4096;
  constexpr std::int64_t kShortestTail = 1 << 16;
  constexpr std::int64_t kLongestTail = 1 << 28;
  constexpr double kLatest = 1e17;
  const std::string head = read_bytes(file, 0, kHeadBytes);
  if (!head.starts_with(kMatroskaMagic)) return {};
  const auto scale = static_cast<double>(timestamp_scale_in(head));
  file.clear();
  const std::int64_t size = file.seekg(0, std::ios::end).tellg();
  for (std::int64_t count = kShortestTail; size > 0 && count <= kLongestTail; count *= 4) {
    const std::string tail = read_bytes(file, std::max<std::int64_t>(size - count, 0), std::min(count, size));
    for (std::string_view unsearched = tail; !unsearched.empty();) {
      const std::size_t at = unsearched.rfind(kClusterId);
      if (at == std::string_view::npos) break;
      if (const std::optional<double> ticks = last_ticks_in(std::string_view(tail).substr(at)))
        return static_cast<Nanos>(std::clamp(*ticks * scale, 0.0, kLatest));
      unsearched = unsearched.substr(0, at);
    }
    if (count >= size) break;
  }
  return {};
}

std::string find_damage_before_the_tail(const fs::path& path) {
  // Held, since it may be pruned at any moment.
  const std::shared_ptr<const Descriptor> held = hold_file(path);
  if (!held) return errno == ENOENT ? "" : "it cannot be read: " + errno_text();
  const fs::path held_path = fmt::format("/proc/self/fd/{}", held->get());
  std::ifstream file(held_path, std::ios::binary);
  std::string block(std::size_t{1} << 16, '\0');
  std::optional<bool> starts_right;
  // A power cut can leave nothing but zeros.
  bool has_data = false;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    const std::string_view bytes(block.data(), file.gcount());
    if (!starts_right) starts_right = kMatroskaMagic.starts_with(bytes.substr(0, kMatroskaMagic.size()));
    has_data = has_data || bytes.find_first_not_of('\0') != std::string_view::npos;
  }
  if (file.bad() || !file.eof()) return "it cannot be read: " + errno_text();
  if (has_data && starts_right == false) return "it has corrupt data at byte 0";
  return find_broken_framing(held_path);
}

}  // namespace camlane::media
