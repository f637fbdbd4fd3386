#include "media/cameras/gst_unpacker.hpp"

#include <gst/app/gstappsrc.h>

namespace camlane::media {
namespace {

Owned<GstElement> make_network_appsrc(GstCaps* caps) {
  Owned<GstElement> source = make_element("appsrc");
  if (caps != nullptr) g_object_set(source.get(), "caps", caps, "format", GST_FORMAT_TIME, nullptr);
  return source;
}

}  // namespace

GstUnpacker::GstUnpacker(std::shared_ptr<CameraStream> stream, GstCaps* caps)
    : source_(make_network_appsrc(caps)),
      capture_(std::move(stream),
               [this](const Pipe& pipe) {
                 return pipe.append(chain_of(own(GST_ELEMENT(gst_object_ref(source_.get())))));
               },
               {.has_camera_times = true}) {
  // Until the pipeline's thread has started the source, it refuses buffers.
  while (GST_STATE(source_.get()) < GST_STATE_PAUSED && !capture_.pipe().over().wait_for(kMillisecond)) {
  }
}

void GstUnpacker::add(std::string_view bytes, std::optional<Nanos> time) {
  // A timestamp cannot be negative, and a camera's clock can go back.
  constexpr Nanos kOrigin = 10'000'000 * kSecond;
  auto* source = GST_APP_SRC(source_.get());
  if (gst_app_src_get_current_level_bytes(source) > kMostFrameBytes) fail("it sends more than can be read");
  GstBuffer* buffer = gst_buffer_new_memdup(bytes.data(), bytes.size());
  if (time) GST_BUFFER_PTS(buffer) = std::max<Nanos>(kOrigin + *time, 0);
  if (const GstFlowReturn flow = gst_app_src_push_buffer(source, buffer); flow != GST_FLOW_OK)
    fail("its video cannot be read any further: {}", gst_flow_get_name(flow));
}

void GstUnpacker::finish() {
  if (gst_app_src_end_of_stream(GST_APP_SRC(source_.get())) == GST_FLOW_OK)
    capture_.pipe().over().wait_for(kSecond / 2);
}

}  // namespace camlane::media
