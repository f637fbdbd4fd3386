#include "media/bitstream/parameter_sets.hpp"

namespace camlane::media {
namespace {

std::uint32_t read_h265_sps_id(NalReader& reader) {
  constexpr std::size_t kProfileBits = 88;
  constexpr std::size_t kLevelBits = 8;
  reader.skip(4);  // sps_video_parameter_set_id
  const std::uint32_t sub_layers = reader.bits(3);
  reader.skip(1 + kProfileBits + kLevelBits);
  std::size_t sub_layer_bits = 0;
  for (std::uint32_t layer = 0; layer < sub_layers; ++layer) {
    sub_layer_bits += reader.bits(1) * kProfileBits;
    sub_layer_bits += reader.bits(1) * kLevelBits;
  }
  // Those flags are padded to eight pairs.
  if (sub_layers > 0) reader.skip(2 * (8 - sub_layers) + sub_layer_bits);
  return reader.exp_golomb();
}

}  // namespace

std::optional<ParameterSets::Key> ParameterSets::key_of(const NalUnit& unit) const {
  constexpr std::uint32_t kHighestId = 255;
  const bool is_h265 = codec_ == VideoCodec::h265;
  if (unit.type < (is_h265 ? kH265Vps : kH264Sps) || unit.type > (is_h265 ? kH265Pps : kH264Pps)) return {};
  // Only the base layer is decoded, and the others' sets reuse its ids.
  if (is_h265 && (unit.bytes.size() < 2 || (unit.bytes[0] & 1) != 0 || (unit.bytes[1] & 0xF8) != 0))
    return {};
  NalReader reader(unit, codec_);
  if (unit.type == kH264Sps) reader.skip(24);  // profile, constraints and level
  const std::uint32_t id = unit.type == kH265Vps   ? reader.bits(4)
                           : unit.type == kH265Sps ? read_h265_sps_id(reader)
                                                   : reader.exp_golomb();
  if (id > kHighestId) return {};
  return Key(unit.type, id);
}

bool ParameterSets::note(const AccessUnit& unit) {
  bool has_new_sequence = false;
  for (const NalUnit& nal : unit.prefix) {
    const std::optional<Key> key = key_of(nal);
    if (!key) continue;
    if (suggested_types_.erase(nal.type) > 0)
      std::erase_if(sets_, [&](const auto& entry) { return entry.first.first == nal.type; });
    if (sets_[*key] == nal.bytes) continue;
    sets_[*key] = nal.bytes;
    has_new_sequence |= is_sequence_set(nal.type, codec_);
  }
  return has_new_sequence;
}

void ParameterSets::suggest(const AccessUnit& unit) {
  note(unit);
  for (const auto& [key, bytes] : sets_) suggested_types_.insert(key.first);
}

std::string ParameterSets::all() const {
  std::string stream;
  for (const auto& [key, bytes] : sets_) stream.append(kStartCode).append(bytes);
  return stream;
}

std::optional<std::string> ParameterSets::complete(const AccessUnit& key_frame) const {
  const int delimiter_type = codec_ == VideoCodec::h265 ? kH265Delimiter : kH264Delimiter;
  std::set<Key> present;
  std::string delimiter;
  std::string others;
  for (const NalUnit& nal : key_frame.prefix) {
    if (const std::optional<Key> key = key_of(nal)) {
      present.insert(*key);
    } else {
      (nal.type == delimiter_type ? delimiter : others).append(kStartCode).append(nal.bytes);
    }
  }
  if (present.size() == sets_.size()) return {};
  return delimiter + all() + others + std::string(key_frame.slices);
}

}  // namespace camlane::media
