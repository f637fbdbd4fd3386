#include "media/gst/library.hpp"

#include <fstream>
#include <mutex>

#include "media/gst/debug_log.hpp"
#include "media/gst/element_choice.hpp"
#include "media/gst/stray_prints.hpp"

namespace camlane::media {
namespace {

bool has_property(const char* factory, const char* property) {
  GstElement* made = gst_element_factory_make(factory, nullptr);
  if (made == nullptr) return false;
  const Owned<GstElement> element(GST_ELEMENT(gst_object_ref_sink(made)));
  return g_object_class_find_property(G_OBJECT_GET_CLASS(made), property) != nullptr;
}

}  // namespace

void start_gstreamer() {
  static std::once_flag once;
  std::call_once(once, [] {
    // gst_init would adopt the user's locale, and with it the decimal comma.
    const std::string locale = std::setlocale(LC_ALL, nullptr);
    GError* error = nullptr;
    if (gst_init_check(nullptr, nullptr, &error) == FALSE)
      fail("GStreamer does not start: {}", own(error)->message);
    if (locale != std::setlocale(LC_ALL, nullptr)) std::setlocale(LC_ALL, locale.c_str());
    if (Owned<GstElementFactory>(gst_element_factory_find("nvvidconv"))) capture_stray_prints();
  });
  DebugLogCapture::begin_if_wanted();
}

const Platform& this_platform() {
  static const Platform kPlatform = [] {
    start_gstreamer();
    Platform platform;
    GList* factories = gst_registry_get_feature_list(gst_registry_get(), GST_TYPE_ELEMENT_FACTORY);
    for (GList* item = factories; item != nullptr; item = item->next)
      platform.elements.insert(GST_OBJECT_NAME(item->data));
    gst_plugin_feature_list_free(factories);
    std::string model;
    std::getline(std::ifstream("/proc/device-tree/model"), model, '\0');
    if (model.find("NVIDIA") != std::string::npos || model.find("Jetson") != std::string::npos)
      platform.board = model;
    if (platform.board.empty() && platform.has("nvvidconv")) platform.board = "Jetson";
    platform.decodes_mjpeg = has_property("nvv4l2decoder", "mjpeg");
    return platform;
  }();
  return kPlatform;
}

Owned<GstElement> make_element(const std::string& factory) {
  start_gstreamer();
  GstElement* element = gst_element_factory_make(factory.c_str(), nullptr);
  if (element == nullptr && this_platform().has(factory))
    refuse("GStreamer's {} element is installed, but does not load; memory or descriptors may be short",
           factory);
  if (element == nullptr)
    refuse("GStreamer's {} element is missing; install {}", factory, package_for(factory));
  return own(GST_ELEMENT(gst_object_ref_sink(element)));
}

Owned<GstElement> parse_chain(const std::string& text, const char* element, const char* pad) {
  start_gstreamer();
  GError* error = nullptr;
  GstParseContext* context = gst_parse_context_new();
  GstElement* bin = gst_parse_bin_from_description_full(
      text.c_str(), static_cast<gboolean>(element == nullptr), context, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  gchar** missing = gst_parse_context_get_missing_elements(context);
  const std::string first_missing = missing != nullptr ? missing[0] : "";
  g_strfreev(missing);
  gst_parse_context_free(context);
  const Owned<GError> failure(error);
  Owned<GstElement> parsed(bin != nullptr ? GST_ELEMENT(gst_object_ref_sink(bin)) : nullptr);
  if (!first_missing.empty())
    refuse("GStreamer has no element \"{}\"; check the spelling, or install {}", first_missing,
           package_for(first_missing));
  if (failure || !parsed) refuse("GStreamer cannot build it: {}", failure ? failure->message : "it is empty");
  if (element == nullptr) return parsed;
  const Owned<GstElement> inner(gst_bin_get_by_name(GST_BIN(bin), element));
  GstPad* outer = inner ? gst_ghost_pad_new(pad, pad_of(inner.get(), pad).get()) : nullptr;
  if (outer == nullptr || gst_element_add_pad(bin, outer) == FALSE)
    refuse("GStreamer cannot connect to these elements");
  return parsed;
}

std::vector<GstElement*> elements_in(GstElement* bin) {
  std::vector<GstElement*> elements;
  GstIterator* iterator = gst_bin_iterate_recurse(GST_BIN(bin));
  const auto collect = [](const GValue* item, gpointer list) {
    static_cast<std::vector<GstElement*>*>(list)->push_back(GST_ELEMENT(g_value_get_object(item)));
  };
  gst_iterator_foreach(iterator, collect, &elements);
  gst_iterator_free(iterator);
  return elements;
}

std::string factory_of(GstElement* element) {
  GstElementFactory* factory = gst_element_get_factory(element);
  return factory != nullptr ? GST_OBJECT_NAME(factory) : "";
}

void set_if_present(GstElement* element, const char* property, const std::string& value) {
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), property);
  if (spec == nullptr) return;
  // Text goes in as it is: a file's name is never parsed.
  if (spec->value_type == G_TYPE_STRING) {
    g_object_set(element, property, value.c_str(), nullptr);
    return;
  }
  gst_util_set_object_arg(G_OBJECT(element), property, value.c_str());
}

Owned<GstPad> pad_of(GstElement* element, const char* name) {
  Owned<GstPad> pad(gst_element_get_static_pad(element, name));
  if (!pad) refuse("the GStreamer elements have no free {} pad", name);
  return pad;
}

void add_probe(GstPad* pad, int type, std::function<GstPadProbeReturn(GstPad*, GstPadProbeInfo*)> handler) {
  using Handler = decltype(handler);
  gst_pad_add_probe(
      pad, static_cast<GstPadProbeType>(type),
      [](GstPad* at, GstPadProbeInfo* info, gpointer data) {
        return (*static_cast<Handler*>(data))(at, info);
      },
      new Handler(log::with_current(std::move(handler))),
      [](gpointer data) { delete static_cast<Handler*>(data); });
}

void for_each_source_pad(GstElement* element, std::function<void(GstPad*)> handler) {
  using Handler = decltype(handler);
  if (const Owned<GstPad> pad{gst_element_get_static_pad(element, "src")}) {
    handler(pad.get());
    return;
  }
  void (*added)(GstElement*, GstPad*, gpointer) = [](GstElement*, GstPad* pad, gpointer data) {
    (*static_cast<Handler*>(data))(pad);
  };
  g_signal_connect_data(
      element, "pad-added", G_CALLBACK(added), new Handler(log::with_current(std::move(handler))),
      [](gpointer data, GClosure*) { delete static_cast<Handler*>(data); }, static_cast<GConnectFlags>(0));
}

}  // namespace camlane::media
