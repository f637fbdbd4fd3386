#include "media/packet.hpp"

#include <gst/gst.h>

namespace camlane::media {

Packet Packet::of(GstBuffer* data, GstCaps* caps, Nanos time) {
  return {own(gst_buffer_ref(data)), own(gst_caps_ref(caps)), time};
}

bool Packet::is_key() const {
  return GST_BUFFER_FLAG_IS_SET(data.get(), GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
}

std::size_t Packet::bytes() const { return gst_buffer_get_size(data.get()); }

std::optional<double> Packet::stated_fps() const {
  int numerator = 0;
  int denominator = 1;
  const GstStructure* stream = gst_caps_get_structure(caps.get(), 0);
  if (gst_structure_get_fraction(stream, "framerate", &numerator, &denominator) == FALSE || numerator <= 0)
    return {};
  return 1.0 * numerator / denominator;
}

Packet Packet::copy() const {
  Packet result = share();
  result.data.reset(gst_buffer_copy_deep(data.get()));
  if (!result.data) fail("GStreamer cannot copy a packet");
  return result;
}

}  // namespace camlane::media
