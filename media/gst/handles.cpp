#include "media/gst/handles.hpp"

#include <gst/gst.h>

namespace camlane::media {

void GstRelease::operator()(GstCaps* caps) const { gst_caps_unref(caps); }
void GstRelease::operator()(GstSample* sample) const { gst_sample_unref(sample); }
void GstRelease::operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
void GstRelease::operator()(GError* error) const { g_error_free(error); }
void GstRelease::operator()(char* text) const { g_free(text); }
void GstRelease::operator()(void* object) const { g_object_unref(object); }

}  // namespace camlane::media
