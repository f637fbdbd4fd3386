// A GStreamer plugin with a Jetson's decoder, made of avdec_h264. Like the real one, it gives only NVMM, from
// a thread of its own. It needs the stand-in for nvvidconv beside it.
//
// CAMLANE_DECODER_FAULT breaks it:
//   tires     it fails at its 38th frame
//   swallows  it gives no frame, and no error

#include <gst/gst.h>

#include <string>

namespace {

void build_decoder(GTypeInstance* instance, gpointer /*type*/) {
  const char* set = g_getenv("CAMLANE_DECODER_FAULT");
  const std::string fault = set != nullptr ? set : "";
  const std::string habit = fault == "tires"      ? "error-after=38"
                            : fault == "swallows" ? "drop-probability=1"
                                                  : "";
  const std::string chain = "avdec_h264 max-threads=1 ! queue max-size-buffers=3 ! identity " + habit +
                            " ! videoconvert ! nvvidconv ! capsfilter caps=video/x-raw(memory:NVMM)";
  GstElement* inner = gst_parse_bin_from_description(chain.c_str(), TRUE, nullptr);
  g_assert(inner != nullptr && gst_bin_add(GST_BIN(instance), inner));
  for (const char* name : {"sink", "src"}) {
    GstPad* target = gst_element_get_static_pad(inner, name);
    g_assert(gst_element_add_pad(GST_ELEMENT(instance), gst_ghost_pad_new(name, target)));
    gst_object_unref(target);
  }
}

void describe_decoder(gpointer type, gpointer /*data*/) {
  auto* element = GST_ELEMENT_CLASS(type);
  gst_element_class_set_static_metadata(element, "Stand-in", "Codec/Decoder/Video", "For tests", "camlane");
  GstCaps* caps = gst_caps_from_string("video/x-h264,stream-format=byte-stream,alignment=au");
  gst_element_class_add_pad_template(element,
                                     gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_caps_unref(caps);
}

gboolean register_decoder(GstPlugin* plugin) {
  const GType decoder = g_type_register_static_simple(GST_TYPE_BIN, "StandInDecoder", sizeof(GstBinClass),
                                                      describe_decoder, sizeof(GstBin), build_decoder, {});
  return gst_element_register(plugin, "nvv4l2decoder", GST_RANK_NONE, decoder);
}

}  // namespace

#define PACKAGE "camlane"
GST_PLUGIN_DEFINE(1, 20, standindecoder, "A stand-in for a Jetson's decoder", register_decoder, "1",
                  GST_LICENSE_UNKNOWN, PACKAGE, PACKAGE)
