#pragma once

#include "media/coded_format.hpp"
#include "media/gst/handles.hpp"

struct AVPacket;

namespace camlane::media {

/// Containers round their times.
inline constexpr Nanos kRoundingSlack = kMillisecond / 2;

/// How well a decoder can start at a packet.
enum class RandomAccess {
  none,
  /// A key frame that promises nothing. Frames are right once a whole group has been decoded before it.
  rough,
  /// It and the frames shown after it are right. Its leading frames, stored after it and shown before, are
  /// not.
  open,
  /// Nothing after it refers to anything before it.
  closed
};

/// What a packet adds to the video.
enum class Shows {
  frame,
  /// One that is decoded only for later ones to refer to.
  hidden_frame,
  /// None is expected, as of a second field. One that comes all the same is shown.
  nothing
};

/// A packet's place at a cut through an open group. The sessions on both sides decode these.
enum class Seam { none, next_key, next_leader, first_key, leader };

/// What the way in knows of a packet. Its frame carries a copy.
struct PacketInfo {
  /// Counts up in the order of decoding, over all files.
  std::int64_t index = 0;
  /// Which of a reader's files it is from.
  std::int64_t file = 0;
  RandomAccess access = RandomAccess::none;
  Shows shows = Shows::frame;
  /// It may be a leading frame of the key frame before it. All that are have this.
  bool may_lead = false;
  /// It cannot be decoded without the group before that key frame.
  bool needs_earlier_group = false;
  /// Its file is decoded with the pictures of the file before.
  bool needs_earlier_file = false;
  /// If it begins an intra refresh, how many reference frames that takes.
  int refresh_frames = 0;
  Seam seam = Seam::none;
  std::shared_ptr<const CodedFormat> format = {};

  /// Whether a decoder can start at it, though its first pictures may be half drawn.
  [[nodiscard]] bool is_entry() const { return access != RandomAccess::none || refresh_frames > 0; }
};

/// The rate that these caps state, if any.
std::optional<double> stated_fps_in(const GstCaps* caps);

/// One whole compressed frame. Its time counts from wherever its maker's does.
struct Packet {
  Owned<GstBuffer> data;
  Owned<GstCaps> caps;
  Nanos time = 0;
  PacketInfo info = {};
  /// The same bytes with their side data, for FFmpeg's decoders.
  std::shared_ptr<const AVPacket> demuxed = {};
  /// They are in no pool of an element's.
  bool owns_bytes = false;

  /// Takes a reference to both.
  static Packet of(GstBuffer* data, GstCaps* caps, Nanos time);
  static Packet of(std::shared_ptr<const AVPacket> bytes, bool is_key, GstCaps* caps, Nanos time);

  [[nodiscard]] bool is_key() const;
  [[nodiscard]] std::size_t bytes() const;
  /// The rate that its stream states, if any.
  [[nodiscard]] std::optional<double> stated_fps() const;

  /// The same bytes, with no copy.
  [[nodiscard]] Packet share() const;
  /// For keeping, since a camera or an encoder may have only a few buffers. Bytes that it owns are shared.
  [[nodiscard]] Packet copy() const;
};

/// A buffer's bytes, for as long as this lives.
class MappedBytes {
 public:
  explicit MappedBytes(GstBuffer* buffer);
  ~MappedBytes();
  MappedBytes(const MappedBytes&) = delete;
  MappedBytes& operator=(const MappedBytes&) = delete;

  [[nodiscard]] std::string_view view() const;

 private:
  struct Mapping;
  GstBuffer* buffer_;
  std::unique_ptr<Mapping> mapping_;
};

}  // namespace camlane::media
