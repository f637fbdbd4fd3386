#pragma once

#include <functional>

#include "media/decode/decoded.hpp"

namespace camlane::media {

/// Where a decoder's frames go. It is called for one frame at a time, on the caller's thread or on the
/// decoder's own, and may block. `index` is that of the frame's packet. A frame with no pixels only tells of
/// damage.
using FrameListener = std::function<void(Frame frame, std::int64_t index, bool is_damaged)>;

/// Takes packets in the order of decoding, and gives frames in the order of showing. One thread uses it at a
/// time. Damage goes to the listener; what it cannot decode at all, it throws.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Whether it can go on to this format, or another must be made.
  [[nodiscard]] virtual bool takes(const CodedFormat& format) const = 0;
  virtual void decode(const Packet& packet) = 0;
  /// Gives the frames that it holds. The next packet starts afresh.
  virtual void drain() = 0;
  /// How many of its kind run side by side at full speed. 0 until it knows.
  [[nodiscard]] virtual int engines() const { return 1; }
  /// The GPU memory that it takes, apart from the frames that it has given.
  [[nodiscard]] virtual std::size_t gpu_bytes() const { return 0; }
};

}  // namespace camlane::media
