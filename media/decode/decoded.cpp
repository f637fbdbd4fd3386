#include "media/decode/decoded.hpp"

#include "media/gst/cuda_memory.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::media {
namespace {

class MappedFrame {
 public:
  MappedFrame(const Decoded& decoded, bool on_gpu) {
    GstBuffer* buffer = gst_sample_get_buffer(decoded.sample.get());
    const bool mapped = on_gpu
                            ? map_cuda_frame(frame, *decoded.info, buffer)
                            : gst_video_frame_map(&frame, decoded.info.get(), buffer, GST_MAP_READ) == TRUE;
    if (!mapped) fail("GStreamer cannot map a decoded frame");
  }
  ~MappedFrame() { gst_video_frame_unmap(&frame); }
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;

  GstVideoFrame frame = {};
};

}  // namespace

bool Decoded::is_on_gpu() const {
  const GstCapsFeatures* features = gst_caps_get_features(gst_sample_get_caps(sample.get()), 0);
  return gst_caps_features_contains(features, "memory:CUDAMemory") == TRUE &&
         is_in_cuda_memory(gst_sample_get_buffer(sample.get()));
}

Frame Decoded::map() const {
  const bool on_gpu = is_on_gpu();
  auto mapped = std::make_shared<MappedFrame>(*this, on_gpu);
  const ImageView view = view_of(mapped->frame, format.image, on_gpu ? Memory::device : Memory::host);
  return {.view = view, .format = format, .lease = std::move(mapped)};
}

}  // namespace camlane::media
