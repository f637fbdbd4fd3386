#pragma once

#include <set>

#include "media/gst/pipe.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::stages {

/// A frame as it leaves GStreamer.
struct Decoded {
  Owned<GstSample> sample;
  GstVideoInfo info = {};
  FrameFormat format;
  /// In the stream's own time; for a live one, on the monotonic clock.
  Nanos time = 0;
  double fps = kDefaultFps;
  Nanos work = 0;
  Nanos arrived = 0;
  bool has_decoder = false;
  /// Live frames since the last one that the decoder had no time for.
  std::int64_t undecoded = 0;
};

/// Is given each compressed frame before the decoder, with its time as in `Decoded`.
using PacketListener = std::function<void(GstBuffer*, GstCaps*, Nanos time)>;

struct DecodeRequest {
  /// Adds the source's elements to the pipeline, and returns the last.
  std::function<GstElement*(const Pipe&)> add_source;
  const Device* device = nullptr;
  /// auto, hardware or software
  std::string decoder = "auto";
  bool may_stay_on_gpu = true;
  bool live = false;
  /// The most by which a live frame's capture may precede its arrival.
  Nanos latency = 0;
  /// Frames before this, from the first, are not delivered, and all but their last group not decoded.
  Nanos start = 0;
  PacketListener on_packet = {};
  /// Hardware decoders that have failed on this stream.
  std::set<std::string> avoid = {};
};

/// One attempt at a stream: its own pipeline, from the source through the decoder that suits it.
class Decoding {
 public:
  explicit Decoding(const DecodeRequest& request);
  ~Decoding();
  Decoding(const Decoding&) = delete;
  Decoding& operator=(const Decoding&) = delete;

  std::optional<Decoded> next(Nanos timeout);
  /// The stream has ended or failed, and every frame has been taken.
  [[nodiscard]] bool is_over() const;
  Pipe& pipe() { return pipe_; }
  /// Plays a file that has ended again, with the same decoder. False if it cannot seek.
  bool rewind();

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
  [[nodiscard]] StreamInfo stream_info() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Pipe pipe_;
};

}  // namespace camlane::stages
