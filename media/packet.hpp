#pragma once

#include "media/common.hpp"
#include "media/gst/handles.hpp"

namespace camlane::media {

/// One whole compressed frame. Its time counts from wherever its maker's does.
struct Packet {
  Owned<GstBuffer> data;
  Owned<GstCaps> caps;
  Nanos time = 0;

  /// Takes a reference to both.
  static Packet of(GstBuffer* data, GstCaps* caps, Nanos time);

  [[nodiscard]] bool is_key() const;
  [[nodiscard]] std::size_t bytes() const;
  /// The rate that its stream states, if any.
  [[nodiscard]] std::optional<double> stated_fps() const;

  /// The same bytes, with no copy.
  [[nodiscard]] Packet share() const { return of(data.get(), caps.get(), time); }
  /// For keeping, since a camera or an encoder may have only a few buffers.
  [[nodiscard]] Packet copy() const;
};

}  // namespace camlane::media
