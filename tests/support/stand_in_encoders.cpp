// A GStreamer plugin with NVIDIA's encoders, made of x264enc and the habits that their sources show. The
// build sets STAND_IN_JETSON for a Jetson's elements, or leaves it 0 for a desktop's.
//
// CAMLANE_ENCODER_FAULT breaks them further:
//   noise    the pictures' data is scrambled
//   tires    nothing comes out after the fifth frame

#include <gst/base/gstbasetransform.h>
#include <gst/gst.h>
#include <gst/video/video.h>

#include <string>
#include <string_view>

namespace {

constexpr bool kIsJetson = STAND_IN_JETSON != 0;

bool has_fault(const char* name) { return g_strcmp0(g_getenv("CAMLANE_ENCODER_FAULT"), name) == 0; }

// nvvidconv. Its NVMM is ordinary memory under another name.

constexpr const char* kEitherMemory = "video/x-raw,format=NV12; video/x-raw(memory:NVMM),format=NV12";

GstCaps* in_either_memory(GstBaseTransform* /*self*/, GstPadDirection /*direction*/, GstCaps* caps,
                          GstCaps* filter) {
  GstCaps* either = gst_caps_new_empty();
  for (const char* memory : {GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, "memory:NVMM"}) {
    GstCaps* copy = gst_caps_copy(caps);
    gst_caps_set_features_simple(copy, gst_caps_features_from_string(memory));
    gst_caps_append(either, copy);
  }
  if (filter != nullptr) gst_caps_take(&either, gst_caps_intersect(filter, either));
  return either;
}

void describe_converter(gpointer type, gpointer /*data*/) {
  auto* element = GST_ELEMENT_CLASS(type);
  gst_element_class_set_static_metadata(element, "Stand-in", "Filter/Converter/Video", "For tests",
                                        "camlane");
  GstCaps* caps = gst_caps_from_string(kEitherMemory);
  gst_element_class_add_pad_template(element,
                                     gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template(element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  gst_caps_unref(caps);
  GST_BASE_TRANSFORM_CLASS(type)->transform_caps = in_either_memory;
}

GType converter_type() {
  static const GType kType = g_type_register_static_simple(GST_TYPE_BASE_TRANSFORM, "StandInConverter",
                                                           sizeof(GstBaseTransformClass), describe_converter,
                                                           sizeof(GstBaseTransform), nullptr, {});
  return kType;
}

// The encoder.

struct StandIn {
  GstBin bin;
  GstElement* x264;
  int packets;
};

enum Property { kBitrate = 1, kGopSize, kIdrInterval, kIframeInterval, kInsertSets };

/// Rewrites a byte stream unit by unit.
std::string with_habits(std::string_view stream, bool is_first) {
  const std::string_view start_code("\0\0\1", 3);
  constexpr int kIdrSlice = 5;
  constexpr int kSps = 7;
  constexpr int kPps = 8;
  constexpr std::size_t kSliceHeader = 12;
  std::string result(1, '\0');
  for (std::size_t at = stream.find(start_code); at != std::string_view::npos;) {
    const std::size_t next = stream.find(start_code, at + start_code.size());
    std::string unit(stream.substr(at, next - at));
    at = next;
    const int type = unit.at(start_code.size()) & 0x1F;
    if (!kIsJetson && !is_first && (type == kSps || type == kPps)) continue;
    if (type == kIdrSlice && has_fault("noise") && unit.size() > kSliceHeader)
      unit.replace(kSliceHeader, std::string::npos, unit.size(), 'U');
    result += unit;
  }
  return result;
}

GstPadProbeReturn on_packet(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
  auto* self = static_cast<StandIn*>(data);
  ++self->packets;
  if (has_fault("tires") && self->packets > 5) return GST_PAD_PROBE_DROP;
  GstBuffer* given = GST_PAD_PROBE_INFO_BUFFER(info);
  std::string bytes(gst_buffer_get_size(given), '\0');
  gst_buffer_extract(given, 0, bytes.data(), bytes.size());
  bytes = with_habits(bytes, self->packets == 1);
  GstBuffer* changed = gst_buffer_new_memdup(bytes.data(), bytes.size());
  gst_buffer_copy_into(changed, given, GST_BUFFER_COPY_METADATA, 0, static_cast<gsize>(-1));
  if (kIsJetson) GST_BUFFER_FLAG_SET(changed, GST_BUFFER_FLAG_DELTA_UNIT);
  gst_buffer_unref(given);
  info->data = changed;
  return GST_PAD_PROBE_OK;
}

GstPadProbeReturn ignore_key_frame_requests(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  return gst_video_event_is_force_key_unit(GST_PAD_PROBE_INFO_EVENT(info)) == TRUE ? GST_PAD_PROBE_DROP
                                                                                   : GST_PAD_PROBE_OK;
}

GstPad* expose(StandIn* self, GstElement* inner, const char* name) {
  GstPad* target = gst_element_get_static_pad(inner, name);
  GstPad* pad = gst_ghost_pad_new(name, target);
  gst_object_unref(target);
  g_assert(gst_element_add_pad(GST_ELEMENT(self), pad));
  return pad;
}

void build_encoder(GTypeInstance* instance, gpointer /*type*/) {
  auto* self = reinterpret_cast<StandIn*>(instance);
  auto* converter = GST_ELEMENT(g_object_new(converter_type(), nullptr));
  self->x264 = gst_parse_launch("x264enc tune=zerolatency speed-preset=ultrafast", nullptr);
  GstElement* filter =
      gst_parse_launch("capsfilter caps=video/x-h264,stream-format=byte-stream,alignment=au", nullptr);
  gst_bin_add_many(&self->bin, converter, self->x264, filter, nullptr);
  g_assert(gst_element_link_many(converter, self->x264, filter, nullptr));
  GstPad* sink = expose(self, converter, "sink");
  if (kIsJetson)
    gst_pad_add_probe(sink, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, ignore_key_frame_requests, nullptr, nullptr);
  gst_pad_add_probe(expose(self, filter, "src"), GST_PAD_PROBE_TYPE_BUFFER, on_packet, self, nullptr);
}

void set_property(GObject* object, guint property, const GValue* value, GParamSpec* /*spec*/) {
  if (property == kGopSize || property == kIdrInterval)
    g_object_set(reinterpret_cast<StandIn*>(object)->x264, "key-int-max", g_value_get_uint(value), nullptr);
}

void describe_encoder(gpointer type, gpointer /*data*/) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type), "Stand-in", "Codec/Encoder/Video",
                                        "For tests", "camlane");
  G_OBJECT_CLASS(type)->set_property = set_property;
  const auto add = [&](Property property, const char* name) {
    g_object_class_install_property(G_OBJECT_CLASS(type), property,
                                    g_param_spec_uint(name, name, name, 0, G_MAXUINT, 0, G_PARAM_WRITABLE));
  };
  add(kBitrate, "bitrate");
  if (kIsJetson) {
    add(kIdrInterval, "idrinterval");
    add(kIframeInterval, "iframeinterval");
    add(kInsertSets, "insert-sps-pps");
  } else {
    add(kGopSize, "gop-size");
  }
}

gboolean register_elements(GstPlugin* plugin) {
  const GType encoder = g_type_register_static_simple(GST_TYPE_BIN, "StandInEncoder", sizeof(GstBinClass),
                                                      describe_encoder, sizeof(StandIn), build_encoder, {});
  if (kIsJetson && gst_element_register(plugin, "nvvidconv", GST_RANK_NONE, converter_type()) == FALSE)
    return FALSE;
  return gst_element_register(plugin, kIsJetson ? "nvv4l2h264enc" : "nvh264enc", GST_RANK_NONE, encoder);
}

}  // namespace

#define PACKAGE "camlane"
GST_PLUGIN_DEFINE(1, 20, standin, "Stand-ins for NVIDIA's elements", register_elements, "1",
                  GST_LICENSE_UNKNOWN, PACKAGE, PACKAGE)
