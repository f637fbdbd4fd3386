#pragma once

#include <functional>

#include "media/decode/decode_request.hpp"
#include "media/packet.hpp"

namespace camlane::media {

class Pipe;

/// Is given each compressed frame before the decoder, with its time as in `Decoded`.
using PacketListener = std::function<void(const Packet&)>;

struct StreamRequest {
  /// Adds the source's elements to the pipeline, and returns the last. It is called only on the thread that
  /// reads the stream.
  std::function<GstElement*(const Pipe&)> add_source;
  DecodeRequest decode = {};
  /// The most by which a live frame's capture may precede its arrival.
  Nanos latency = 0;
  /// Frames before this, from the first, are not delivered, and few of them are decoded.
  Nanos start = 0;
  PacketListener on_packet = {};
  /// How long the pipeline is given to stop, before it is left behind.
  Nanos stop_timeout = kSecond;
};

/// What has been learnt of a stream so far.
struct StreamInfo {
  /// The elements between the source and the decoder.
  std::string chain;
  bool has_video = false;
  /// Video comes, and is passed over until its first key frame.
  bool awaits_key_frame = false;
  /// The time of the stream's first frame, and how many frames `start` has passed over.
  std::optional<Nanos> origin;
  std::int64_t skipped = 0;
  /// When data last came from the source.
  Nanos last_data = 0;
};

}  // namespace camlane::media
