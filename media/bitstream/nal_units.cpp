#include "media/bitstream/nal_units.hpp"

#include "media/bitstream/big_endian.hpp"

namespace camlane::media {
namespace {

constexpr std::string_view kShortStartCode = kStartCode.substr(1);

/// A message's type or size, where each 255 means that more follows.
std::size_t read_sei_number(NalReader& reader) {
  std::size_t value = 0;
  for (std::uint32_t byte = 255; byte == 255; value += byte) byte = reader.bits(8);
  return value;
}

}  // namespace

AccessUnit read_access_unit(std::string_view bytes, VideoCodec codec) {
  AccessUnit unit;
  std::size_t code = bytes.find(kShortStartCode);
  while (code != std::string_view::npos && code + kShortStartCode.size() < bytes.size()) {
    const std::size_t start = code + kShortStartCode.size();
    const int type = nal_type_of(bytes[start], codec);
    if (is_slice(type, codec)) {
      unit.slices = bytes.substr(code);
      unit.slice_type = type;
      break;
    }
    code = bytes.find(kShortStartCode, start);
    const std::string_view padded = bytes.substr(start, code - start);
    const std::string_view body = padded.substr(0, padded.find_last_not_of('\0') + 1);
    if (!body.empty()) unit.prefix.push_back({body, type});
  }
  return unit;
}

std::optional<std::string> to_byte_stream(std::string_view bytes, int length_size) {
  std::string stream;
  stream.reserve(bytes.size());
  // Some writers pad a sample with a few bytes.
  while (std::ssize(bytes) > length_size) {
    const std::size_t length = read_big_endian(bytes.substr(0, length_size));
    bytes.remove_prefix(length_size);
    if (length > bytes.size()) return {};
    if (length > 0) stream.append(kStartCode).append(bytes.substr(0, length));
    bytes.remove_prefix(length);
  }
  return stream;
}

NalReader::NalReader(const NalUnit& unit, VideoCodec codec) {
  constexpr std::size_t kMostRead = 4096;
  const std::size_t header = std::min<std::size_t>(codec == VideoCodec::h265 ? 2 : 1, unit.bytes.size());
  int zeros = 0;
  for (const char byte : unit.bytes.substr(header, kMostRead)) {
    const bool prevents_emulation = zeros >= 2 && byte == 3;
    if (!prevents_emulation) payload_ += byte;
    zeros = byte == 0 ? zeros + 1 : 0;
  }
}

std::uint32_t NalReader::bits(int count) {
  std::uint32_t value = 0;
  for (; count > 0; --count, ++position_) {
    const unsigned byte = has_more() ? static_cast<unsigned char>(payload_[position_ / 8]) : 0;
    value = value << 1 | ((byte >> (7 - position_ % 8)) & 1);
  }
  return value;
}

std::uint32_t NalReader::exp_golomb() {
  int zeros = 0;
  while (zeros < 31 && bits(1) == 0) ++zeros;
  return (1U << zeros) - 1 + bits(zeros);
}

std::optional<RecoveryPoint> find_recovery_point(const AccessUnit& unit) {
  constexpr std::size_t kRecoveryPoint = 6;
  for (const NalUnit& nal : unit.prefix) {
    if (nal.type != kH264Sei) continue;
    for (NalReader reader(nal, VideoCodec::h264); reader.has_more();) {
      const std::size_t type = read_sei_number(reader);
      const std::size_t size = read_sei_number(reader);
      if (type == kRecoveryPoint) return RecoveryPoint{reader.exp_golomb(), reader.bits(1) == 1};
      reader.skip(8 * size);
    }
  }
  return {};
}

}  // namespace camlane::media
