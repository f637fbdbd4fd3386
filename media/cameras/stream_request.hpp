#pragma once

#include <functional>

#include "media/decode/decode_request.hpp"
#include "media/packet.hpp"

namespace camlane::media {

/// Is given each compressed frame before the decoder, with its time as in `Decoded`.
using PacketListener = std::function<void(const Packet&)>;

/// Frames that the camera sent, and that gave no picture.
struct DroppedFrames {
  /// The decoder had no time for them.
  std::int64_t undecoded = 0;
  /// The network lost them, or part of them.
  std::int64_t lost = 0;
};

struct StreamRequest {
  DecodeRequest decode = {};
  /// Frames before this, from the first, are not delivered, and few of them are decoded.
  Nanos start = 0;
  /// Where the frames of a network camera's last connection ended.
  Nanos not_before = 0;
  PacketListener on_packet = {};
  /// It is called on the thread that reads the stream.
  std::function<void(DroppedFrames)> on_dropped = {};
  /// The length of an intra refresh that the camera does not mark, or 0.
  int refresh_frames = 0;
};

/// What has been learnt of a stream so far.
struct StreamInfo {
  /// The elements between the source and the decoder.
  std::string chain;
  bool has_video = false;
  /// Video comes, and is passed over until its next key frame.
  bool awaits_key_frame = false;
  /// The time of the stream's first frame, and how many frames `start` has passed over.
  std::optional<Nanos> origin;
  std::int64_t skipped = 0;
  /// Counts up as data comes from the source.
  std::int64_t arrivals = 0;
  /// Frames that came and were rightly not shown, as before a key frame. They show that the camera is there.
  std::int64_t passed_over = 0;
  /// How long the source itself waits between frames.
  Nanos pause = 0;
};

}  // namespace camlane::media
