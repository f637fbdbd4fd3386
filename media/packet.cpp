#include "media/packet.hpp"

#include <gst/gst.h>

#include "media/libav/libav.hpp"

namespace camlane::media {

std::optional<double> stated_fps_in(const GstCaps* caps) {
  int numerator = 0;
  int denominator = 1;
  const GstStructure* stream = gst_caps_get_structure(caps, 0);
  if (gst_structure_get_fraction(stream, "framerate", &numerator, &denominator) == FALSE || numerator <= 0)
    return {};
  return 1.0 * numerator / denominator;
}

Packet Packet::of(GstBuffer* data, GstCaps* caps, Nanos time) {
  return {own(gst_buffer_ref(data)), own(gst_caps_ref(caps)), time};
}

Packet Packet::of(std::shared_ptr<const AVPacket> bytes, bool is_key, GstCaps* caps, Nanos time) {
  using Owner = std::shared_ptr<const AVPacket>;
  Owned<GstBuffer> buffer(gst_buffer_new_wrapped_full(
      GST_MEMORY_FLAG_READONLY, bytes->data, bytes->size, 0, bytes->size, new Owner(bytes),
      [](gpointer owner) { delete static_cast<Owner*>(owner); }));
  if (!is_key) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DELTA_UNIT);
  return {.data = std::move(buffer),
          .caps = own(gst_caps_ref(caps)),
          .time = time,
          .demuxed = std::move(bytes),
          .owns_bytes = true};
}

bool Packet::is_key() const {
  return GST_BUFFER_FLAG_IS_SET(data.get(), GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
}

std::size_t Packet::bytes() const { return gst_buffer_get_size(data.get()); }

std::optional<double> Packet::stated_fps() const { return stated_fps_in(caps.get()); }

Packet Packet::share() const {
  return {own(gst_buffer_ref(data.get())), own(gst_caps_ref(caps.get())), time, info, demuxed, owns_bytes};
}

Packet Packet::copy() const {
  Packet result = share();
  if (owns_bytes) return result;
  result.data.reset(gst_buffer_copy_deep(data.get()));
  if (!result.data) fail("GStreamer cannot copy a packet");
  result.owns_bytes = true;
  return result;
}

struct MappedBytes::Mapping : GstMapInfo {};

MappedBytes::MappedBytes(GstBuffer* buffer) : buffer_(buffer), mapping_(std::make_unique<Mapping>()) {
  if (gst_buffer_map(buffer, mapping_.get(), GST_MAP_READ) == FALSE) fail("GStreamer cannot map a packet");
}

MappedBytes::~MappedBytes() { gst_buffer_unmap(buffer_, mapping_.get()); }

std::string_view MappedBytes::view() const {
  return {reinterpret_cast<const char*>(mapping_->data), mapping_->size};
}

}  // namespace camlane::media
