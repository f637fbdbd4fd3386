#pragma once

#include "media/bitstream/nal_units.hpp"
#include "media/libav/libav.hpp"
#include "media/packet.hpp"

namespace camlane::media {

/// Tells from a track's packets where decoding can start, which frames lead a key frame, and which packets
/// give no frame. Containers say too little of that: their key frames are of every kind.
class PacketInspector {
 public:
  explicit PacketInspector(const CodedFormat& format);

  struct Findings {
    /// Without its index, file and format.
    PacketInfo info;
    bool is_key = false;
    /// In H.264 and H.265, it rises in the order of showing from each closed key frame.
    int picture_order = 0;
    /// 0 if the packet does not say.
    Size size;
  };

  /// For each packet, in the order of decoding. `unit` is for H.264 and H.265.
  Findings inspect(const AVPacket& packet, const AccessUnit& unit, Nanos time);

 private:
  void parse(const AVPacket& packet);
  void inspect_h264(const AccessUnit& unit, Findings& found);
  void inspect_h265(const AccessUnit& unit, Findings& found);
  void inspect_other(const AVPacket& packet, Findings& found) const;
  void find_leaders(Nanos time, Findings& found);
  [[nodiscard]] int picture_type() const { return parser_ ? parser_->pict_type : AV_PICTURE_TYPE_NONE; }

  AvOwned<AVCodecContext> context_;
  AvOwned<AVCodecParserContext> parser_;
  bool reorders_;
  bool shows_half_drawn_;
  std::int64_t key_frames_ = 0;
  /// That of the last key frame, while packets may still lead it.
  std::optional<Nanos> open_key_time_;
  /// The group before the last key frame is not in the stream.
  bool lacks_earlier_group_ = false;
  /// The parity of a first field that has no second yet.
  std::optional<int> lone_field_;
  std::uint32_t refreshing_frames_ = 0;
};

}  // namespace camlane::media
