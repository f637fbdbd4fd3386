#include "media/gst/bayer_frame.hpp"

#include <gst/video/video.h>

#include "media/decode/decoded.hpp"
#include "media/gst/video_format.hpp"
#include "media/packet.hpp"

namespace camlane::media {
namespace {

PixelFormat bayer_format_named(const std::string& name) {
  for (const PixelFormat pixel : kernels::kBayerFormats) {
    if (kernels::name_of(pixel) == "bayer-" + name) return pixel;
  }
  fail(
      "the camera gives Bayer format \"{}\", and camlane reads only the 8-bit ones: rggb, bggr, grbg and "
      "gbrg",
      name);
}

struct BayerLayout {
  std::size_t offset = 0;
  std::size_t pitch = 0;
};

BayerLayout bayer_layout_of(GstBuffer* buffer, Size size) {
  if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
      meta != nullptr && meta->stride[0] >= size.width)
    return {meta->offset[0], static_cast<std::size_t>(meta->stride[0])};
  // GStreamer's own elements pad a row to four bytes, V4L2 drivers as they like, and others not at all.
  const std::size_t bytes = gst_buffer_get_size(buffer);
  const auto rows = static_cast<std::size_t>(size.height);
  const auto width = static_cast<std::size_t>(size.width);
  if (bytes % rows == 0 && bytes / rows >= width) return {0, bytes / rows};
  const std::size_t padded = (width + 3) / 4 * 4;
  return {0, bytes >= padded * rows ? padded : width};
}

struct MappedBayer {
  explicit MappedBayer(GstBuffer* given) : buffer(gst_buffer_ref(given)), bytes(given) {}

  Owned<GstBuffer> buffer;
  MappedBytes bytes;
};

}  // namespace

std::string bayer_caps() { return fmt::format("{0},format={{rggb,bggr,grbg,gbrg}}; {0}", kBayerType); }

Frame map_bayer_frame(GstBuffer* buffer, const GstCaps* caps) {
  const GstStructure* stream = gst_caps_get_structure(caps, 0);
  const gchar* name = gst_structure_get_string(stream, "format");
  const PixelFormat pixel = bayer_format_named(name != nullptr ? name : "");
  Size size;
  if (gst_structure_get_int(stream, "width", &size.width) == FALSE ||
      gst_structure_get_int(stream, "height", &size.height) == FALSE)
    fail("the camera's {} caps have no width and height", kBayerType);
  require_usable_size(size);
  const FrameFormat format = coded_format_of(caps).applied_to({pixel, size.width, size.height});

  auto mapped = std::make_shared<MappedBayer>(buffer);
  const std::string_view bytes = mapped->bytes.view();
  const auto [offset, pitch] = bayer_layout_of(buffer, size);
  if (offset + pitch * (size.height - 1) + size.width > bytes.size())
    fail("the camera gave {} bytes, too few for a Bayer picture of {}", bytes.size(),
         kernels::to_string(size));
  auto* data = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
  const ImageView view = {format.image, {{{data + offset, static_cast<int>(pitch)}}}};
  return {.view = view, .format = format, .lease = std::move(mapped)};
}

}  // namespace camlane::media
