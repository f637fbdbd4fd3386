#include "media/cameras/camera_packets.hpp"

#include "media/gst/stream_tags.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::media {

Packet CameraPackets::make(GstBuffer* buffer, GstCaps* caps, Nanos time, kernels::Orientation orientation) {
  if (caps != caps_.get()) {
    caps_.reset(gst_caps_ref(caps));
    stated_ = coded_format_of(caps);
    if (!sets_ && has_nal_units(stated_.codec)) sets_.emplace(stated_.codec);
  }
  Packet packet = Packet::of(buffer, caps, time);
  if (sets_) {
    const MappedBytes bytes(buffer);
    const AccessUnit unit = read_access_unit(bytes.view(), stated_.codec);
    if (sets_->note(unit)) in_stream_ = read_color_tags(sets_->all(), stated_.codec);
    if (const std::optional<std::string> whole = packet.is_key() ? sets_->complete(unit) : std::nullopt) {
      packet.data.reset(gst_buffer_new_memdup(whole->data(), whole->size()));
      if (gst_buffer_copy_into(packet.data.get(), buffer, GST_BUFFER_COPY_METADATA, 0, -1) == FALSE)
        fail("GStreamer cannot copy a packet");
    }
  }
  CodedFormat format = stated_;
  format.color = in_stream_.over(stated_.color);
  format.orientation = orientation;
  if (!format_ || format != *format_) format_ = std::make_shared<const CodedFormat>(format);
  packet.info = {.index = count_++, .format = format_};
  if (packet.is_key())
    packet.info.access = format.codec == VideoCodec::jpeg ? RandomAccess::closed : RandomAccess::rough;
  return packet;
}

}  // namespace camlane::media
