#include "media/gst/parameter_sets.hpp"

namespace camlane::media {

Owned<GstBuffer> ParameterSets::complete(GstBuffer* key_frame, const GstCaps* caps) {
  const GstStructure* stream = gst_caps_get_structure(caps, 0);
  if (g_strcmp0(gst_structure_get_string(stream, "stream-format"), "byte-stream") != 0)
    return own(gst_buffer_ref(key_frame));
  const bool h265 = gst_structure_has_name(stream, "video/x-h265") == TRUE;
  std::string head(4096, '\0');
  head.resize(gst_buffer_extract(key_frame, 0, head.data(), head.size()));
  const std::string_view start_code("\0\0\1", 3);
  std::string sets;
  for (std::size_t at = head.find(start_code), next = 0; at != std::string::npos; at = next) {
    next = head.find(start_code, at + 3);
    const int type = h265 ? (head[at + 3] >> 1) & 0x3F : head[at + 3] & 0x1F;
    if (next != std::string::npos && (h265 ? type >= 32 && type <= 34 : type == 7 || type == 8))
      sets += '\0' + head.substr(at, next - at);
  }
  if (!sets.empty()) last_ = sets;
  if (!sets.empty() || last_.empty()) return own(gst_buffer_ref(key_frame));
  Owned<GstBuffer> whole(gst_buffer_copy(key_frame));
  gpointer bytes = g_memdup2(last_.data(), last_.size());
  gst_buffer_prepend_memory(whole.get(),
                            gst_memory_new_wrapped({}, bytes, last_.size(), 0, last_.size(), bytes, g_free));
  return whole;
}

}  // namespace camlane::media
