#include "media/gst/arrivals.hpp"

#include <gst/base/gstbasesink.h>

namespace camlane::media {
namespace {

/// A muxer writes its header even with no frame to put behind it, so its sink's word is not enough. And one
/// branch's frames must not cover for another's empty file.
bool must_get_frames(GstElement* element) {
  GstElementFactory* factory = gst_element_get_factory(element);
  if (factory == nullptr) return false;
  const bool has_location = g_object_class_find_property(G_OBJECT_GET_CLASS(element), "location") != nullptr;
  return (GST_IS_BASE_SINK(element) && has_location) ||
         gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_MUXER) == TRUE;
}

}  // namespace

/// The sink pads of some elements, one of which must get a buffer.
struct Arrivals::Gate : std::enable_shared_from_this<Gate> {
  void watch(GstElement* element) {
    const auto watch_pad = [](GstElement*, GstPad* pad, gpointer data) -> gboolean {
      const std::shared_ptr<Gate> gate = static_cast<Gate*>(data)->shared_from_this();
      gate->has_pads = true;
      add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
                [gate](GstPad*, GstPadProbeInfo*) {
                  gate->was_passed = true;
                  return GST_PAD_PROBE_REMOVE;
                });
      return TRUE;
    };
    gst_element_foreach_sink_pad(element, watch_pad, this);
  }

  [[nodiscard]] bool is_untouched() const { return has_pads && !was_passed; }

  std::atomic<bool> has_pads = false;
  std::atomic<bool> was_passed = false;
};

Arrivals::Arrivals(GstElement* pipeline) {
  const auto sinks = std::make_shared<Gate>();
  gates_.push_back(sinks);
  for (GstElement* element : elements_in(pipeline)) {
    if (GST_IS_BASE_SINK(element)) sinks->watch(element);
    if (!must_get_frames(element)) continue;
    gates_.push_back(std::make_shared<Gate>());
    gates_.back()->watch(element);
  }
  // Bins such as splitmuxsink make their sinks only once they run.
  using Handle = std::shared_ptr<Gate>;
  void (*added)(GstBin*, GstBin*, GstElement*, gpointer) = [](GstBin*, GstBin*, GstElement* element,
                                                              gpointer gate) {
    if (GST_IS_BASE_SINK(element)) (*static_cast<Handle*>(gate))->watch(element);
  };
  g_signal_connect_data(
      pipeline, "deep-element-added", G_CALLBACK(added), new Handle(sinks),
      [](gpointer gate, GClosure*) { delete static_cast<Handle*>(gate); }, static_cast<GConnectFlags>(0));
}

bool Arrivals::are_missing() const {
  return std::any_of(gates_.begin(), gates_.end(), [](const auto& gate) { return gate->is_untouched(); });
}

}  // namespace camlane::media
