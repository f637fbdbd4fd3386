#pragma once

#include "media/coded_format.hpp"

namespace camlane::media {

inline constexpr std::string_view kStartCode = {"\0\0\0\1", 4};

// Types of unit.
inline constexpr int kH264Idr = 5;
inline constexpr int kH264Sei = 6;
inline constexpr int kH264Sps = 7;
inline constexpr int kH264Pps = 8;
inline constexpr int kH264Delimiter = 9;
inline constexpr int kH265Vps = 32;
inline constexpr int kH265Sps = 33;
inline constexpr int kH265Pps = 34;
inline constexpr int kH265Delimiter = 35;
inline constexpr int kH265PrefixSei = 39;

/// From a unit's first byte.
inline int nal_type_of(char header, VideoCodec codec) {
  return codec == VideoCodec::h265 ? (header >> 1) & 0x3F : header & 0x1F;
}

inline bool is_slice(int type, VideoCodec codec) {
  return codec == VideoCodec::h265 ? type < kH265Vps : type >= 1 && type <= kH264Idr;
}

inline bool is_sequence_set(int type, VideoCodec codec) {
  return type == (codec == VideoCodec::h265 ? kH265Sps : kH264Sps);
}

/// One unit of an H.264 or H.265 byte stream, without its start code.
struct NalUnit {
  std::string_view bytes;
  int type = 0;
};

/// A packet, read only as far as its first slice.
struct AccessUnit {
  /// Delimiter, parameter sets and SEI.
  std::vector<NalUnit> prefix;
  /// From the first slice's start code to the end. Empty if it has no picture.
  std::string_view slices;
  int slice_type = 0;
};

AccessUnit read_access_unit(std::string_view bytes, VideoCodec codec);

/// Puts start codes in place of the lengths that MP4 and Matroska have. None if the lengths do not add up.
std::optional<std::string> to_byte_stream(std::string_view bytes, int length_size);

/// A unit's first bits after its header. Past them it reads zeros.
class NalReader {
 public:
  NalReader(const NalUnit& unit, VideoCodec codec);

  std::uint32_t bits(int count);
  std::uint32_t exp_golomb();
  void skip(std::size_t count) { position_ += count; }
  [[nodiscard]] bool has_more() const { return position_ < 8 * payload_.size(); }

 private:
  std::string payload_;
  std::size_t position_ = 0;
};

/// H.264's promise that decoding can start at a picture that is no IDR.
struct RecoveryPoint {
  /// Until the pictures are whole.
  std::uint32_t frames = 0;
  bool is_exact = false;
};
std::optional<RecoveryPoint> find_recovery_point(const AccessUnit& unit);

}  // namespace camlane::media
