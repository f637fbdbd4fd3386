#pragma once

#include <functional>
#include <set>

#include "media/gst/element_choice.hpp"
#include "media/packet.hpp"

namespace camlane::media {

class Pipe;

/// Is given each compressed frame before the decoder, with its time as in `Decoded`.
using PacketListener = std::function<void(const Packet&)>;

struct DecodeRequest {
  /// Adds the source's elements to the pipeline, and returns the last. It is called only on the thread that
  /// reads the stream.
  std::function<GstElement*(const Pipe&)> add_source;
  /// The card that the stages run on, if they run on one.
  std::optional<int> gpu = {};
  Preference decoder = Preference::automatic;
  bool may_stay_on_gpu = true;
  bool live = false;
  /// The most by which a live frame's capture may precede its arrival.
  Nanos latency = 0;
  /// Frames before this, from the first, are not delivered, and all but their last group not decoded.
  Nanos start = 0;
  PacketListener on_packet = {};
  /// How long the pipeline is given to stop, before it is left behind.
  Nanos stop_timeout = kSecond;
  /// Hardware decoders that have failed on this stream.
  std::set<std::string> avoid = {};
};

/// What has been learnt of a stream so far.
struct StreamInfo {
  std::string decoder = "none";
  bool is_hardware = false;
  /// Why a hardware decoder that is present is not used.
  std::string hardware_refusal;
  std::string chain;
  /// Media types of the streams that are not decoded.
  std::vector<std::string> other_streams;
  bool has_video = false;
  std::int64_t key_frames_fed = 0;
  /// Video comes, and is passed over until its first key frame.
  bool awaits_key_frame = false;
  /// The time of the stream's first frame, and how many frames `start` has passed over.
  std::optional<Nanos> origin;
  std::int64_t skipped = 0;
  /// How far the container's own timestamps are ahead of the times given here.
  Nanos stamp_offset = 0;
  /// When data last came from the source.
  Nanos last_data = 0;
  /// The first sign of corrupt data.
  std::string damage;
};
}  // namespace camlane::media
