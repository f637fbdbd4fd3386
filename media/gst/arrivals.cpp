#include "media/gst/arrivals.hpp"

#include <gst/base/gstbasesink.h>

namespace camlane::media {

/// The sink pads of one kind of element.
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

Arrivals::Arrivals(GstElement* pipeline)
    : muxers_(std::make_shared<Gate>()), sinks_(std::make_shared<Gate>()) {
  for (GstElement* element : elements_in(pipeline)) {
    GstElementFactory* factory = gst_element_get_factory(element);
    if (factory != nullptr &&
        gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_MUXER) == TRUE)
      muxers_->watch(element);
    if (GST_IS_BASE_SINK(element)) sinks_->watch(element);
  }
  // Bins such as splitmuxsink make their sinks only once they run.
  using Handle = std::shared_ptr<Gate>;
  void (*added)(GstBin*, GstBin*, GstElement*, gpointer) = [](GstBin*, GstBin*, GstElement* element,
                                                              gpointer sinks) {
    if (GST_IS_BASE_SINK(element)) (*static_cast<Handle*>(sinks))->watch(element);
  };
  g_signal_connect_data(
      pipeline, "deep-element-added", G_CALLBACK(added), new Handle(sinks_),
      [](gpointer sinks, GClosure*) { delete static_cast<Handle*>(sinks); }, static_cast<GConnectFlags>(0));
}

bool Arrivals::are_missing() const { return muxers_->is_untouched() || sinks_->is_untouched(); }

}  // namespace camlane::media
